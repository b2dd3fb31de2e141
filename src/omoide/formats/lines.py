"""Bytes to text and lines, as they arrive."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

from omoide.core.errors import InputError
from omoide.formats.files import empty_file, read_chunks, wrong_kind

# For a line of text, or a unit of XML. A long novel has a third as many.
MAX_LINE_CHARACTERS = 10_000_000

_HTML = re.compile(r"\s*+(<\?xml[^>]*+>\s*+)?<(!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)
# Python's codecs that are no character set, or that can give half a character.
_NO_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "utf-7"}

DeclaredEncoding = Callable[[bytes], str | None]


def known_encoding(label: str | None, name: str) -> str:
    """The encoding of a file whose declaration reads as ASCII."""
    try:
        "a".encode(label or "utf-8")  # Unlike a lookup, this also refuses codecs such as base64.
        codec = codecs.lookup(label or "utf-8").name
    except (LookupError, UnicodeError):
        codec = None
    if codec is None or codec in _NO_CHARSETS:
        raise InputError(
            f"{name} declares the unknown encoding {label!r}; save it as UTF-8 and declare that."
        )
    # It is not in UTF-16, whatever it says: the file was re-saved.
    return label if label and not codec.startswith(("utf-16", "utf-32")) else "utf-8"


def encoding_of(head: bytes, name: str, declared: DeclaredEncoding | None) -> str:
    """By the byte-order mark, else by what `declared` finds in the head, else UTF-8."""
    marked: str = json.detect_encoding(head)
    return known_encoding(declared(head), name) if declared and marked == "utf-8" else marked


def decode(
    chunks: Iterator[bytes], name: str, declared: DeclaredEncoding | None = None
) -> Iterator[str]:
    head = next(chunks, b"")
    encoding = encoding_of(head, name, declared)
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    for chunk in chain([head], chunks, [b""]):
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            line += error.object[: error.start].decode(encoding, "replace").count("\n")
            if not chunk:
                raise InputError(f"{name} is cut off at line {line}; copy it again.") from None
            raise InputError(
                f"{name} is not valid {encoding.upper().removesuffix('-SIG')} at line {line}; "
                "save it as UTF-8" + (" and declare that." if declared else ".")
            ) from None
        line += text.count("\n")
        yield text


def read_document(path: Path, declared: DeclaredEncoding | None = None) -> Iterator[str]:
    """The text of a structured file in pieces. It is neither blank nor a saved web page."""
    return checked_document(path, decode(read_chunks(path), str(path), declared))


def checked_document(path: Path, pieces: Iterable[str]) -> Iterator[str]:
    blank = True
    for text in pieces:
        if blank and _HTML.match(text):
            raise wrong_kind(path, "an HTML page")
        blank = blank and not text.strip()
        yield text
    if blank:
        raise empty_file(path)


def split_lines(pieces: Iterable[str], name: str) -> Iterator[str]:
    """Lines without their ends. Only LF and CRLF end a line."""
    number, unfinished = 1, ""
    for piece in pieces:
        *lines, unfinished = (unfinished + piece).split("\n")
        for line in lines:
            _check(line, name, number)
            yield line.removesuffix("\r")
            number += 1
        _check(unfinished, name, number)
    if number == 1 and unfinished.count("\r") > 1:
        raise InputError(f"{name} ends its lines with CR alone; save it with LF or CRLF line ends.")
    if unfinished:
        yield unfinished


def _check(line: str, name: str, number: int) -> None:
    if "\0" in line:
        raise InputError(f"{name} holds binary data at line {number}; save it as UTF-8 text.")
    if len(line) > MAX_LINE_CHARACTERS:
        raise InputError(
            f"{name} has over {MAX_LINE_CHARACTERS:,} characters in line {number}; split that line."
        )
