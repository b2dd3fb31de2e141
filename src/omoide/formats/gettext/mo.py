"""Importing pairs from MO files, gettext's compiled catalogs.

Python's gettext forgets `msgid_plural`, and polib accepts a file that is cut off. Neither reads the
strings that hold a macro such as <PRIu64>.
"""

import struct
from collections.abc import Iterator
from pathlib import Path

from omoide.core.entries import Languages, Pair, Sides, Skipped
from omoide.core.errors import InputError
from omoide.formats.gettext import pairs as po
from omoide.formats.gettext.parser import PoMessage
from omoide.formats.io.encoding import encoding_of, mo_encoding
from omoide.formats.io.files import not_of_its_kind, read_whole

_BYTE_ORDERS = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}
_NO_MACRO = 0xFFFFFFFF
_MAX_REREADING = 8  # Strings may share bytes, which a damaged table could repeat without end.


def declared_languages(path: Path, source: str | None, target: str | None) -> Sides:
    return po.header_languages(read_header(path))


def read_header(path: Path) -> dict[str, str]:
    return next(_messages(path)).header or {}


def read_pairs(path: Path, languages: Languages | None) -> Iterator[Pair | Skipped]:
    return po.message_pairs(path, _messages(path), languages)


def _messages(path: Path) -> Iterator[PoMessage]:
    data = read_whole(path)
    if data[:4] not in _BYTE_ORDERS:
        raise not_of_its_kind(path, data, "a compiled gettext catalogue")
    try:
        strings = dict(_Tables(data).strings())
    except (struct.error, IndexError):
        raise InputError(f"{path} is cut off or damaged; copy or compile it again.") from None
    header = strings.pop(b"", b"")
    # The leading line keeps a message's first bytes from being taken for a byte-order mark.
    texts = b"\n".join([b"text", *strings, *strings.values()])
    charset = encoding_of(texts, path, lambda _: mo_encoding(header))
    try:
        fields = (line.partition(":") for line in header.decode(charset, "replace").split("\n"))
        yield PoMessage(0, header={name.strip().lower(): text.strip() for name, _, text in fields})
        for original, translation in strings.items():
            yield _message(original.decode(charset), translation.decode(charset))
    except UnicodeError:
        raise InputError(
            f"{path} is not valid {charset.upper()}; pass ‹encoding›, or compile it from UTF-8."
        ) from None


def _message(original: str, translation: str) -> PoMessage:
    context, _, sources = original.rpartition("\x04")
    source, has_plural, plural = sources.partition("\0")
    targets = dict(enumerate(translation.split("\0")))
    return PoMessage(0, source, plural if has_plural else None, targets, context or None)


class _Tables:
    """The layout that gettext's gmo.h describes."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._order = _BYTE_ORDERS[data[:4]]
        self._budget = _MAX_REREADING * len(data)

    def strings(self) -> Iterator[tuple[bytes, bytes]]:
        revision, count, originals, translations = self._numbers(4, 4)
        for index in range(count):
            yield self._string(originals, index), self._string(translations, index)
        if revision & 0xFFFF:
            _, macros, count, originals, translations = self._numbers(28, 5)
            for at in range(0, 4 * count, 4):
                yield self._pieced(originals + at, macros), self._pieced(translations + at, macros)

    def _string(self, table: int, index: int) -> bytes:
        length, start = self._numbers(table + 8 * index, 2)
        return self._bytes(start, length)

    def _pieced(self, pointer: int, macros: int) -> bytes:
        """Read a system-dependent string, in which text alternates with macros."""
        (description,) = self._numbers(pointer, 1)
        (start,) = self._numbers(description, 1)
        pieces = []
        for at in range(description + 4, len(self._data), 8):
            length, macro = self._numbers(at, 2)
            pieces.append(self._bytes(start, length))
            if macro == _NO_MACRO:
                break
            name = self._string(macros, macro).rstrip(b"\0")
            pieces.append(name if name == b"I" else b"<%s>" % name)
            start += length
        return b"".join(pieces).removesuffix(b"\0")

    def _numbers(self, start: int, count: int) -> tuple[int, ...]:
        return struct.unpack(f"{self._order}{count}I", self._bytes(start, 4 * count))

    def _bytes(self, start: int, length: int) -> bytes:
        self._budget -= length
        if start + length > len(self._data) or self._budget < 0:
            raise IndexError(start)
        return self._data[start : start + length]
