"""Streaming a file's text and lines."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from omoide.core.errors import InputError
from omoide.formats.io.encoding import DeclaredEncoding, decode
from omoide.formats.io.files import empty_file, read_chunks, wrong_kind

# For a line of text, or a unit of XML. A long novel has a third as many.
MAX_LINE_CHARACTERS = 10_000_000

_HTML = re.compile(r"\s*+(<\?xml[^>]*+>\s*+)?<(!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)


def read_document(path: Path, declared: DeclaredEncoding | None = None) -> Iterator[str]:
    """Yield a file's text in pieces, refusing an empty file and a saved web page."""
    return checked_document(path, decode(read_chunks(path), path, declared))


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
    """Yield lines without their ends. Only LF and CRLF end a line."""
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
