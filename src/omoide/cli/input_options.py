"""The options that settle how a command's input files are read."""

from pathlib import Path
from typing import Annotated

import typer

Encoding = Annotated[
    str | None,
    typer.Option(
        "--encoding",
        metavar="NAME",
        help="The input's encoding, such as windows-1251. Default: the declared or detected one.",
    ),
]
Columns = Annotated[
    str | None,
    typer.Option(
        "--columns",
        metavar="N,N",
        help="A table's source and target columns, such as 2,3. Default: by its header.",
    ),
]


def read_as(
    context: typer.Context, *paths: Path | None, encoding: str | None, columns: str | None = None
) -> None:
    """Apply the options to these files until the command ends. None stands for standard input."""
    if encoding is not None or columns is not None:
        from omoide.formats.io.overrides import STANDARD_INPUT, override

        named = [path or STANDARD_INPUT for path in paths]
        context.with_resource(override(named, encoding=encoding, columns=columns))
