"""The `translate` and `methods` commands."""

import queue
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from omoide.cli import options
from omoide.cli.display import print_table, progress, to_json
from omoide.core.errors import InputError
from omoide.core.progress import silent
from omoide.core.results import Request
from omoide.methods.catalogue import DEFAULT_METHOD, METHODS


def translate(
    text: Annotated[str | None, typer.Argument(help="Default: lines of standard input.")] = None,
    input_file: Annotated[
        Path | None, typer.Option("--input", "-i", help="A text a line, or JSON Lines.")
    ] = None,
    output_file: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a .txt or .jsonl file.")
    ] = None,
    memory: options.Memories = None,
    source_language: options.From = None,
    target_language: options.To = None,
    context: Annotated[
        str | None, typer.Option(help="Prefer exact matches with this context.")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the entry behind each word.")
    ] = False,
    as_json: options.Json = False,
    model: options.ModelName = None,
    method: Annotated[str, typer.Option(help="See `omoide methods`.")] = DEFAULT_METHOD,
    beam: options.Beam = 1,
    engine: options.EngineName = None,
    device: options.Device = None,
    raw: options.Raw = False,
    drafts: Annotated[bool, typer.Option(help="Check several tokens a step.")] = True,
    max_length: Annotated[int | None, typer.Option(help="The most tokens a sentence.")] = None,
    k: options.K = None,
    tau: options.Tau = None,
    weight: options.Lambda = None,
) -> None:
    """Translate a text, a file or standard input."""
    from omoide.formats.files import atomic_output
    from omoide.formats.inputs import holds_json, read_inputs
    from omoide.tasks.translate import CHUNK, Translator, chunked

    if text is not None and input_file is not None:
        raise InputError("There is both a text and an input file; pass one of the two.")
    if output_file and output_file.resolve() in [path.resolve() for path in memory or ()]:
        raise InputError(f"{output_file} is the memory in use; write to another file.")
    texts = None if text is None else [Request(text)]
    if input_file is not None and str(input_file) != "-":
        texts = list(read_inputs(input_file))  # A fault in the file surfaces before any work.
    as_json = (output_file is not None and holds_json(output_file)) or as_json
    translator = Translator(
        memory,
        languages=(source_language, target_language),
        model=model,
        method=method_options([method], k, tau, weight)[method],
        beam=beam,
        engine=engine,
        device=device,
        raw=raw,
        drafts=drafts,
        max_length=max_length,
        progress=progress,
    )
    with ExitStack() as stack:
        file = output_file and stack.enter_context(atomic_output(output_file))
        is_long = texts is not None and len(texts) > 1 and (file or not sys.stdout.isatty())
        shown = progress if is_long else silent
        advance = stack.enter_context(shown("Translating", len(texts or ())))
        number = 0
        for chunk in _arriving_lines(CHUNK) if texts is None else chunked(texts):
            contexts = [request.context or context for request in chunk]
            for result in translator.translate_many([request.text for request in chunk], contexts):
                number += 1
                line = to_json(result.to_json()) if as_json else result.text
                if file:
                    file.write(f"{line}\n".encode())
                if explain and (file or not as_json):
                    from omoide.cli.explanation import explain as print_explanation

                    print_explanation(result, stacked=len(translator.memories) > 1)
                elif not file:
                    print(line)
                warnings = [] if as_json else list(result.warnings)
                if "\n" in line and text is None:
                    warnings.append("The translation has several lines; --json keeps it on one.")
                for warning in warnings:
                    place = "" if text is not None else f"input {number}: "
                    print(f"warning: {place}{warning}", file=sys.stderr)
            sys.stdout.flush()
            advance(len(chunk))


def method_options(
    names: list[str], k: int | None, tau: float | None, weight: float | None
) -> dict[str, Any]:
    """Each method's name or, where flags set some, its options."""
    chosen: dict[str, Any] = {name: name for name in names}
    if (k, tau, weight) != (None, None, None):
        if "knn-mt" not in chosen:
            raise InputError("-k, --tau and --lambda are options of knn-mt; add --method knn-mt.")
        from omoide.methods.tokens.knn_mt import KnnMT

        chosen["knn-mt"] = KnnMT(k, tau, weight)
    return chosen


def _arriving_lines(most: int) -> Iterator[list[Request]]:
    """Standard input in batches of what has arrived, so that one line alone gets its answer."""
    from omoide.formats.inputs import read_lines

    arrived: queue.Queue[str | Exception | None] = queue.Queue(most)

    def read() -> None:
        try:
            # Unbuffered, since a thread that waits inside a buffer would block the exit.
            with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stream:
                for line in read_lines(stream, "Standard input"):
                    arrived.put(line)
            arrived.put(None)
        except Exception as error:
            arrived.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        items = [arrived.get(), *(arrived.get() for _ in range(min(arrived.qsize(), most - 1)))]
        if lines := [Request(item) for item in items if isinstance(item, str)]:
            yield lines
        if isinstance(items[-1], Exception):
            raise items[-1]
        if items[-1] is None:
            return


def methods(as_json: options.Json = False) -> None:
    """List the methods."""
    if as_json:
        fields = "name", "paper", "task", "needs_training", "summary"
        for method in METHODS.values():
            print(to_json({field: getattr(method, field) for field in fields}))
        return
    rows = [("method", "task", "training", "")]
    for method in METHODS.values():
        rows.append(
            (method.name, method.task, "yes" if method.needs_training else "no", method.summary)
        )
        rows += [("", "", "", method.paper)] if method.paper else []
    print_table(rows)
