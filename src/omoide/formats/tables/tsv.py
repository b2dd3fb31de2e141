"""The export of a table with tabs. Any table of text is read by `delimited`."""

from collections.abc import Iterable
from typing import BinaryIO

from omoide.core.entries import Entry, Sides
from omoide.formats.tables.delimited import write_table


def write_entries(stream: BinaryIO, entries: Iterable[Entry], sides: Sides) -> int:
    return write_table(stream, entries, sides, "\t")
