"""The `approve` command."""

from pathlib import Path
from typing import Annotated

import typer

from omoide.cli import options
from omoide.cli.output.display import counted, to_json


def approve(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file that omoide has filled.")],
    keys: Annotated[
        list[str] | None,
        typer.Argument(metavar="KEY", help="Default: every unit that awaits review."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Accept machine translations as they stand."""
    from omoide.tasks.fill.approve import approve

    count = approve(file, keys or ())
    print(
        to_json({"approved": count}) if as_json else f"Approved {counted(count, 'text')} of {file}."
    )
