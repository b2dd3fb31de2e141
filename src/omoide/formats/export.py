"""Exporting entries to a file, in the format that its name asks for."""

from collections.abc import Iterable
from pathlib import Path

from omoide.core.entries import Entry, Kind, Sides
from omoide.core.errors import InputError
from omoide.formats.io.files import atomic_output, extension
from omoide.formats.registry import extensions, format_of


def write_entries(
    path: Path, entries: Iterable[Entry], languages: Sides, kind: Kind | None = None
) -> int:
    """Write all the entries or leave `path` as it was, and return their number."""
    allowed = [".jsonl"] if kind == "passages" else extensions("export")
    if extension(path) not in allowed:
        endings = f"one of {', '.join(allowed)}" if len(allowed) > 1 else allowed[0]
        raise InputError(
            f"{path} is not in a format that omoide exports {kind or 'entries'} in; "
            f"end its name in {endings}, with or without .gz."
        )
    with atomic_output(path) as stream:
        return int(format_of(path).load("export")(stream, entries, languages))
