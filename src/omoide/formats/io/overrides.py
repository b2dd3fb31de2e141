"""The user's --encoding and --columns, which override what the readers would detect."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from os import PathLike
from os.path import realpath
from pathlib import Path

from omoide.core.errors import InputError

STANDARD_INPUT = Path("-")
# Python's codecs that are no character set, or that can give half a character.
_NO_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "utf-7"}


@dataclass(frozen=True, slots=True)
class Override:
    path: Path  # resolved; a folder's applies to all that is in it
    encoding: str | None = None
    columns: tuple[int, int] | None = None  # of a table's source and target, from 0


_OVERRIDES: ContextVar[tuple[Override, ...]] = ContextVar("overrides", default=())


@contextmanager
def override(
    paths: Iterable[str | PathLike[str] | None],
    *,
    encoding: str | None = None,
    columns: str | None = None,
) -> Iterator[None]:
    """Read these files and folders with this encoding and these columns, as in "2,3" or "B,C".

    It holds for this thread until the block ends, so a lazy reader must be consumed inside it.
    """
    codec = None if encoding is None else codec_name(encoding)
    if encoding is not None and codec is None:
        raise InputError(
            f"{encoding!r} is not a known encoding; "
            "give one such as utf-8, windows-1252 or shift_jis."
        )
    places = None if columns is None else _parse_columns(columns)
    added = [Override(Path(realpath(p)), codec, places) for p in paths if p and (codec or places)]
    with use_overrides((*current_overrides(), *added)):
        yield


def current_overrides() -> tuple[Override, ...]:
    """Return the overrides in force, to pass to `use_overrides` in another thread or process."""
    return _OVERRIDES.get()


@contextmanager
def use_overrides(overrides: Iterable[Override]) -> Iterator[None]:
    token = _OVERRIDES.set(tuple(overrides))
    try:
        yield
    finally:
        _OVERRIDES.reset(token)


def override_of(path: Path) -> Override | None:
    """Return the latest override for the file, or for a folder with the file or a link to it."""
    overrides = current_overrides()
    places = [Path(realpath(each)) for each in (path, path.parent)] if overrides else []
    for each in reversed(overrides):
        if any(place.is_relative_to(each.path) for place in places):
            return each
    return None


def codec_name(label: str) -> str | None:
    """Python's name for a character set, or None if it knows none by this label."""
    try:
        "a".encode(label)  # Unlike a lookup, this also refuses codecs such as base64.
    except (LookupError, ValueError):
        return None
    name = codecs.lookup(label).name
    return None if name in _NO_CHARSETS else name


def _parse_columns(columns: str) -> tuple[int, int]:
    places = [_column_number(each.strip()) - 1 for each in columns.split(",")]
    if len(places) != 2 or min(places) < 0 or places[0] == places[1]:
        raise InputError(
            f"{columns!r} is not two different columns; "
            "give the source's and the target's, as in 2,3 or B,C."
        )
    return places[0], places[1]


def _column_number(name: str) -> int:
    """Parse "2" or "B" as 2, and anything else as 0."""
    if name.isdecimal() and len(name) <= 5:
        return int(name)
    return ord(name.upper()) - ord("A") + 1 if re.fullmatch("[A-Za-z]", name) else 0
