"""The `inspect` command."""

from pathlib import Path
from typing import Annotated

import typer

import omoide
from omoide.cli import options
from omoide.cli.output.display import progress, to_json
from omoide.core.errors import InputError


def inspect(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="What was searched for.")],
    memory: Annotated[
        list[Path] | None, options.memory_flag(help="A memory of passages, or a document.")
    ] = None,
    k: Annotated[
        int, typer.Option("-k", "--k", metavar="N", help="How many dense hits to show.")
    ] = 3,
    passage: Annotated[
        int | None, typer.Option(metavar="ID", help="Also the entry that you expected to find.")
    ] = None,
    retriever: options.Retriever = None,
    head: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="The masked LM that the retriever was trained from."),
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", help="Tokens to list of each vector.")] = 20,
    report: options.Report = None,
    engine: options.EngineName = None,
    device: options.Device = None,
    as_json: options.Json = False,
) -> None:
    """Show the tokens that a retriever's vectors hold, and those that they forgot."""
    from omoide.cli.output.inspection import print_inspection
    from omoide.tasks.inspect.page import write_inspection
    from omoide.tasks.report.templating import check_destination

    if not memory:
        raise InputError("There is no memory to inspect; pass --memory.")
    if len(memory) > 1:
        raise InputError("One memory is inspected at a time; pass --memory once.")
    if report:
        check_destination(report, memory)
    inspector = omoide.Inspector(
        memory[0], retriever=retriever, head=head, engine=engine, device=device, progress=progress
    )
    inspection = inspector.inspect(query, k, passage, top)
    if report:
        write_inspection(report, inspection)
    if as_json:
        print(to_json(inspection.to_json()))
    else:
        print_inspection(inspection, top)
