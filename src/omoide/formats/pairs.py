"""Pairs from a file of any bilingual format."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from omoide.core.entries import Languages, Pair, Skipped
from omoide.core.errors import InputError
from omoide.formats.io.files import extension, require_file
from omoide.text.languages import normalise

# Modules go by name, so that only the parser in use is loaded.
READERS = {
    ".csv": "omoide.formats.tables.delimited",
    ".jsonl": "omoide.formats.json.jsonl",
    ".m2": "omoide.formats.bilingual.m2",
    ".mo": "omoide.formats.gettext.mo",
    ".mqxliff": "omoide.formats.xliff.pairs",
    ".mxliff": "omoide.formats.xliff.pairs",
    ".ndjson": "omoide.formats.json.jsonl",
    ".po": "omoide.formats.gettext.pairs",
    ".pot": "omoide.formats.gettext.pairs",
    ".sdlxliff": "omoide.formats.xliff.pairs",
    ".tbx": "omoide.formats.bilingual.tbx",
    ".tmx": "omoide.formats.bilingual.tmx",
    ".tsv": "omoide.formats.tables.delimited",
    ".xlf": "omoide.formats.xliff.pairs",
    ".xliff": "omoide.formats.xliff.pairs",
    ".xlsx": "omoide.formats.tables.xlsx",
}
# A .txt file is a table only where pairs are asked for; elsewhere it is prose.
_ALL_READERS = READERS | {".txt": "omoide.formats.tables.delimited"}


class Reader(Protocol):
    """What a format's module offers. It is given normalised tags, and may yield blank pairs."""

    def declared_languages(
        self, path: Path, source: str | None, target: str | None
    ) -> tuple[str | None, str | None]: ...

    def read_pairs(self, path: Path, languages: Languages | None) -> Iterator[Pair | Skipped]: ...


def declared_languages(
    path: Path, source: str | None = None, target: str | None = None
) -> tuple[str | None, str | None]:
    """What a file says of its languages, with None for a side on which it is silent.

    In a multilingual file, `source` and `target` choose among the languages, and the result is
    the file's own variant of each, which may conflict with the one asked for.
    """
    return _reader(path).declared_languages(
        path, normalise(source) if source else None, normalise(target) if target else None
    )


def read_pairs(path: Path, languages: Languages | None) -> Iterator[Pair | Skipped]:
    """A file's units in order. A fault may surface after some pairs have been yielded."""
    if languages is not None:
        languages = Languages(normalise(languages.source), normalise(languages.target))
    yield from skip_blanks(_reader(path).read_pairs(path, languages))


def skip_blanks(units: Iterable[Pair | Skipped]) -> Iterator[Pair | Skipped]:
    for unit in units:
        blank = isinstance(unit, Pair) and not (unit.source.strip() and unit.target.strip())
        yield Skipped("blank") if blank else unit


def is_readable(path: Path) -> bool:
    """Whether a file's name is that of a format which holds pairs."""
    return extension(path) in _ALL_READERS


def _reader(path: Path) -> Reader:
    module = _ALL_READERS.get(extension(path))
    if module is None:
        require_file(path)
        raise InputError(
            f"{path} is not in a format that omoide reads pairs from; "
            f"use one of {', '.join(_ALL_READERS)}, gzipped or not, "
            "or pair two files of one language each with `add --parallel`."
        )
    return cast(Reader, import_module(module))
