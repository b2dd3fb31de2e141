"""Reading translation pairs from a file of any format that holds them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol, cast

from omoide.core.entries import Languages, Pair, Sides, Skipped
from omoide.core.errors import InputError
from omoide.formats.io.files import require_file
from omoide.formats.registry import extensions, format_of
from omoide.text.languages import normalise


class PairReader(Protocol):
    """A format's module for pairs. It is given normalised tags, and may yield blank pairs."""

    def declared_languages(self, path: Path, source: str | None, target: str | None) -> Sides: ...

    def read_pairs(self, path: Path, languages: Languages | None) -> Iterator[Pair | Skipped]: ...


def declared_languages(path: Path, source: str | None = None, target: str | None = None) -> Sides:
    """Return the languages that a file states, with None for a side that it leaves open.

    In a multilingual file, `source` and `target` choose among the languages, and the result is the
    file's own variant of each, which may conflict with the one asked for.
    """
    return _reader(path).declared_languages(
        path, normalise(source) if source else None, normalise(target) if target else None
    )


def read_pairs(path: Path, languages: Languages | None) -> Iterator[Pair | Skipped]:
    """Yield a file's units in order. An error may be raised after some have been yielded."""
    if languages is not None:
        languages = Languages(normalise(languages.source), normalise(languages.target))
    yield from skip_blanks(_reader(path).read_pairs(path, languages))


def skip_blanks(units: Iterable[Pair | Skipped]) -> Iterator[Pair | Skipped]:
    for unit in units:
        blank = isinstance(unit, Pair) and not (unit.source.strip() and unit.target.strip())
        yield Skipped("blank") if blank else unit


def _reader(path: Path) -> PairReader:
    if not format_of(path).pairs:
        require_file(path)
        raise InputError(
            f"{path} is not in a format that omoide reads pairs from; "
            f"use one of {', '.join(extensions('pairs'))}, .txt, gzipped or not, "
            "or pair two files of one language each with `add --parallel`."
        )
    return cast(PairReader, format_of(path).load("pairs"))
