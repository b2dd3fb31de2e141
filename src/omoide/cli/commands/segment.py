"""The `segment` command."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from omoide.cli import options
from omoide.cli.input_options import Columns, Encoding, read_as
from omoide.cli.output.display import progress, to_json
from omoide.core.progress import silent
from omoide.methods.registry import DEFAULT_SEGMENTATION, with_options


def segment(
    context: typer.Context,
    input_file: Annotated[
        Path,
        options.input_flag(
            help="Pairs, such as JSON Lines with source and target; or a text a line."
        ),
    ],
    model: Annotated[str, typer.Option(metavar="FOLDER", help="From `omoide train dpe`.")],
    method: Annotated[
        str, options.method_flag(help="dpe, bpe, bpe-dropout, wordpiece or unigram.")
    ] = DEFAULT_SEGMENTATION,
    output_file: Annotated[Path | None, options.output_flag(help="A .txt or .jsonl file.")] = None,
    settings: options.Set = None,
    source_language: options.From = None,
    target_language: options.To = None,
    encoding: Encoding = None,
    columns: Columns = None,
    device: options.Device = None,
    as_json: options.Json = False,
) -> None:
    """Split each target into pieces."""
    from omoide.formats.inputs import holds_json, read_targets
    from omoide.formats.io.files import atomic_output
    from omoide.memory.overwriting import refuse_overwriting
    from omoide.tasks.segment import as_line, segment

    read_as(context, input_file, encoding=encoding, columns=columns)
    refuse_overwriting([output_file], [input_file])
    as_json = (output_file is not None and holds_json(output_file)) or as_json
    pairs = list(read_targets(input_file, (source_language, target_language)))
    found = segment(pairs, model, with_options(method, "segment", settings or ()), device)
    with ExitStack() as stack:
        file = output_file and stack.enter_context(atomic_output(output_file))
        shown = progress if file or not sys.stdout.isatty() else silent
        advance = stack.enter_context(shown("Segmenting", len(pairs)))
        for pieces, pair in zip(found, pairs, strict=True):
            fields = {"source": pair.source, "target": pair.target, "pieces": pieces}
            line = to_json(fields) if as_json else as_line(pieces)
            if file:
                file.write(f"{line}\n".encode())
            else:
                print(line)
            advance(1)
