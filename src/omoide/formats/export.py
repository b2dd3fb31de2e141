"""Entries to a file, in the format that its name asks for."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import BinaryIO, Protocol, cast

from omoide.core.entries import Entry, Kind, Sides
from omoide.core.errors import InputError
from omoide.formats.io.files import atomic_output, extension
from omoide.formats.json.jsonl import entry_record

__all__ = ["WRITERS", "entry_record", "write_entries"]

WRITERS = {
    ".csv": "omoide.formats.tables.delimited",
    ".jsonl": "omoide.formats.json.jsonl",
    ".po": "omoide.formats.gettext.pairs",
    ".tmx": "omoide.formats.bilingual.tmx",
    ".tsv": "omoide.formats.tables.tsv",
    ".xlf": "omoide.formats.xliff.pairs",
    ".xliff": "omoide.formats.xliff.pairs",
}
_PASSAGE_WRITERS = {".jsonl": "omoide.formats.json.jsonl"}


class Writer(Protocol):
    """What a format's module offers."""

    def write_entries(
        self, stream: BinaryIO, entries: Iterable[Entry], languages: Sides
    ) -> int: ...


def write_entries(
    path: Path, entries: Iterable[Entry], languages: Sides, kind: Kind | None = None
) -> int:
    """Write all the entries or leave `path` as it was, and return their number."""
    writers = _PASSAGE_WRITERS if kind == "passages" else WRITERS
    endings = f"one of {', '.join(writers)}" if len(writers) > 1 else next(iter(writers))
    module = writers.get(extension(path))
    if module is None:
        raise InputError(
            f"{path} is not in a format that omoide exports {kind or 'entries'} in; "
            f"end its name in {endings}, with or without .gz."
        )
    with atomic_output(path) as stream:
        return cast(Writer, import_module(module)).write_entries(stream, entries, languages)
