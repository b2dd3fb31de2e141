"""The `correct` command."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from omoide.cli import options
from omoide.cli.display import VISIBLE, progress, to_json
from omoide.cli.method_options import chosen_method


def correct(
    text: Annotated[str | None, typer.Argument(help="Default: lines of standard input.")] = None,
    file: Annotated[
        Path | None, typer.Option("--input", "-i", help="Texts, as lines or JSON Lines.")
    ] = None,
    memory: Annotated[
        list[Path] | None,
        typer.Option("--memory", "-m", help="Faulty sentences with their corrections, as in M2."),
    ] = None,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="Default: the memory's, or English.")
    ] = None,
    explain: Annotated[
        bool | None,
        typer.Option(help="Show each edit with its example. Default: in a terminal."),
    ] = None,
    as_json: options.Json = False,
    model: options.ModelName = None,
    beam: options.Beam = 1,
    engine: options.EngineName = None,
    device: options.Device = None,
    k: options.K = None,
    tau: options.Tau = None,
    weight: options.Lambda = None,
    settings: options.Set = None,
) -> None:
    """Correct grammar, and show for each edit a pair in which it was made before."""
    from omoide.cli.corrections import show_correction
    from omoide.cli.texts import given_queries
    from omoide.formats.inputs import Query
    from omoide.tasks.correct import Corrector
    from omoide.tasks.translate import chunked

    chosen = chosen_method("eb-gec", "correct", model, settings, k, tau, weight)
    given = given_queries(text, file)
    corrector = Corrector(
        memory,
        language=language,
        model=model,
        method=None if isinstance(chosen, str) else chosen,
        beam=beam,
        engine=engine,
        device=device,
        progress=progress,
    )
    explain = sys.stdout.isatty() if explain is None else explain
    chunks: Iterable[list[Query]] = (
        chunked(given) if isinstance(given, list) else ([q] for q in given)
    )
    for chunk in chunks:
        for asked, result in zip(
            chunk, corrector.correct_many([q.text for q in chunk]), strict=True
        ):
            if as_json:
                print(to_json(asked.labelled(result.to_json())))
                continue
            show_correction(result, len(corrector.memories)) if explain else print(result.text)
            for warning in result.warnings:
                print(f"warning: {warning}".translate(VISIBLE), file=sys.stderr)
        sys.stdout.flush()
