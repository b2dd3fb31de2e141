"""PDF documents: each page's lines, joined into paragraphs again.

A hyphen at a line's end goes, unless nearby pages spell the word with it or have both halves as
words, or the case changes at it, as in "non-EU". A page counts as a scan also if pictures cover
over two thirds of it and it has at most 12 words. Nine pages are held at a time.
"""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, islice, pairwise, repeat
from pathlib import Path

import regex

from omoide.core.entries import Passage, Skipped
from omoide.core.errors import InputError
from omoide.formats.documents.blocks import Block, TableBudget, passages_of, text_of
from omoide.formats.documents.pdf.margins import REACH, body
from omoide.formats.documents.pdf.pages import Line, PdfPage, read_pages
from omoide.formats.documents.pdf.tables import table_rows
from omoide.formats.documents.pdf.titles import title_of
from omoide.text.segmentation.passages import count_words

_SCANNED, _UNDECODED = "scanned page", "page with unreadable fonts"
_LISTED_PAGES = 5
_FULL_PAGE = 2 / 3  # of its area, since a scan may have margins
_STAMP_WORDS = 12  # as in "Scanned with CamScanner"

_ITEM = regex.compile(r"[•◦▪■●‣\p{Co}]|(?:[-–*]|\(?(?:\d{1,2}|[a-z])[.)])\s")
_NO_CHARACTER = regex.compile(r"[\p{Co}\ufffd\x00-\x08\x0e-\x1f]")
_WORD = regex.compile(r"\p{L}+(?:-\p{L}+)*")
_BROKEN = regex.compile(r"(?r)(\p{L}+)[-‐]$")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}ー、。，「」（）]")
# In "pre- and postwar", the hyphen stands for the part that two words share.
_CONJUNCTIONS = {"and", "or", "und", "oder", "bzw", "sowie"}

logger = logging.getLogger(__name__)


def read_passages(path: Path) -> Iterator[Passage | Skipped]:
    pages = read_pages(path)
    first = list(islice(pages, REACH + 1))
    title = title_of(path, first)
    for each in passages_of(_blocks(chain(first, pages), path), path):
        yield each if isinstance(each, Skipped) else replace(each, title=title)


def read_documents(path: Path) -> Iterator[str]:
    yield text_of(_blocks(read_pages(path), path), path)


def _blocks(pages: Iterator[PdfPage], path: Path) -> Iterator[Block | Skipped]:
    unread: dict[int, str] = {}
    has_text = False
    budget = TableBudget(path)
    for page, nearby in _with_neighbours(pages):
        lines = body(page, nearby)
        text = " ".join(line.text for line in lines)
        if len(_NO_CHARACTER.findall(text)) > 0.3 * sum(len(line.text) for line in lines):
            unread[page.number] = _UNDECODED
        elif lines:
            has_text = True
            yield from (Block(each, page=page.number) for each in _texts(lines, nearby, budget))
            # The words stay, since they may be a slide's or a cover's.
            if page.pictured > _FULL_PAGE and count_words(text) <= _STAMP_WORDS:
                unread[page.number] = _SCANNED
        elif page.pictured:
            unread[page.number] = _SCANNED
    if not has_text:
        cause = "has no text, as when it is scanned"
        if _UNDECODED in unread.values():
            cause = "has fonts that do not say which letters they show"
        raise InputError(f"{path} {cause}; run OCR on it first, with OCRmyPDF for example.")
    yield from map(Skipped, unread.values())
    if unread:
        listed = ", ".join(map(str, list(unread)[:_LISTED_PAGES]))
        more = f" and {len(unread) - _LISTED_PAGES:,} more" if len(unread) > _LISTED_PAGES else ""
        logger.warning(
            f"{path} has little or no readable text on page{'s' * (len(unread) > 1)} "
            f"{listed}{more}; run OCR on it if something is written there."
        )


def _with_neighbours(pages: Iterator[PdfPage]) -> Iterator[tuple[PdfPage, list[PdfPage]]]:
    window: deque[PdfPage | None] = deque(repeat(None, 2 * REACH + 1), maxlen=2 * REACH + 1)
    for page in chain(pages, repeat(None, REACH)):
        window.append(page)
        if middle := window[REACH]:
            yield middle, [each for each in window if each]


def _texts(lines: Sequence[Line], nearby: Sequence[PdfPage], budget: TableBudget) -> Iterator[str]:
    """A page's paragraphs and the rows of its tables."""
    drops = sorted(b.y - a.y for a, b in pairwise(lines) if b.y - a.y > 0.9 * a.height)
    # Not the median: on a page of short paragraphs, most drops are the gaps between them.
    leading = drops[len(drops) // 6] if drops else 0
    rows = table_rows(lines, budget)
    for in_table, indices in groupby(range(len(lines)), rows.__contains__):
        if in_table:
            yield from (rows[index] for index in indices if rows[index])
        else:
            yield from _paragraphs([lines[index] for index in indices], nearby, leading)


def _paragraphs(lines: Sequence[Line], nearby: Sequence[PdfPage], leading: float) -> Iterator[str]:
    words: set[str] = set()
    text = lines[0].text
    for index, (above, line) in enumerate(pairwise(lines)):
        full_width = max(each.width for each in lines[max(index - 2, 0) : index + 3])
        broken = _BROKEN.search(above.text)
        if above.is_row and line.is_row:
            text += f"\n{line.text}"
        elif not broken and _starts_paragraph(above, line, leading, full_width):
            yield text
            text = line.text
        elif broken:
            words = words or _words(nearby)
            text = text[:-1] + _hyphen(broken[1], line.text, words) + line.text
        else:
            flush = _UNSPACED.match(text[-1]) and _UNSPACED.match(line.text)
            text += line.text if flush or text.endswith("\xad") else f" {line.text}"
    yield text


def _starts_paragraph(above: Line, line: Line, leading: float, full_width: float) -> bool:
    if _ITEM.match(line.text):
        return True
    if line.text[0].islower() and above.text[-1] not in ".!?:":
        return False
    return (
        line.y - above.y > min(1.3 * leading, 2.4 * line.height)
        or abs(line.height - above.height) > 0.2 * line.height
        or above.width < 0.75 * full_width
    )


def _words(pages: Sequence[PdfPage]) -> set[str]:
    """Collect the words that no line break has split."""
    text = "\n".join(line.text for page in pages for line in page.lines).lower()
    return set(_WORD.findall(regex.sub(r"\b\p{L}+[-‐]\n\p{L}*", " ", text)))


def _hyphen(start: str, rest: str, words: set[str]) -> str:
    """Decide whether a hyphen at a line's end stays, by how the nearby pages spell the word."""
    found = _WORD.match(rest)
    if not found or (rest[0].isupper() != start.isupper()):
        return "-"
    start, end = start.lower(), found[0].lower()
    if start + end in words:
        return ""
    if end in _CONJUNCTIONS:
        return "- "
    both_words = min(len(start), len(end)) > 3 and {start, end} <= words
    return "-" if both_words or f"{start}-{end}" in words else ""
