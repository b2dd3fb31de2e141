"""The texts that a command is given: an argument, a file, or else standard input."""

import logging
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from omoide.core.errors import InputError
from omoide.formats.inputs import InputText, read_lines, read_queries


def given_queries(
    text: str | None, file: Path | None, read: Callable[[Path], Iterable[InputText]] = read_queries
) -> Iterable[InputText]:
    """Return the text or the file's queries as a list, or standard input as a lazy iterator."""
    if text is not None and file is not None:
        raise InputError("There is both a text and an input file; pass one of the two.")
    if text is not None and text != "-":
        warn_if_file(text)
        return [InputText(text)]
    if file is None or str(file) == "-":
        return map(InputText, read_lines(sys.stdin.buffer))
    return list(read(file))  # A fault surfaces before any work.


def warn_if_file(text: str) -> None:
    if os.path.isfile(text):  # noqa: PTH113, since a long text is no valid path
        notice = "%s is taken as the text itself; pass -i before it to read that file."
        logging.getLogger(__name__).warning(notice, text)


@dataclass(frozen=True)
class Inputs:
    """The inputs of a file, which are read lazily, and their number."""

    items: Iterable[InputText]
    count: int | None  # None for a pipe, which can be read only once

    @classmethod
    def of(cls, file: Path, read: Callable[[Path], Iterable[InputText]]) -> "Inputs":
        """Count them first, which also reports a malformed file before any work."""
        return cls(count=sum(1 for _ in read(file)) if file.is_file() else None, items=read(file))
