"""Extracting the lines of a PDF with their positions, one page at a time."""

import ctypes
import io
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import pypdfium2 as pdfium
from pypdfium2 import raw

from omoide.core.errors import InputError
from omoide.formats.io import files

# PDFium keeps all that it has parsed until the document is closed.
_PAGES_PER_OPENING = 100
_SPARSE = 0.55  # of a line's height, for each character; prose takes about 0.4
_NARROW_GAP = 0.7  # of a line's height; cells are at least so far apart, and words seldom
_BOLD = re.compile(rb"(?i)bold|black|heavy|demi|-medi$|(?:cm|sf)bx")  # in a font's name
_PDFIUM = threading.Lock()  # It is not safe in two threads, even for two documents.
# PDFium writes U+FFFE or U+0002 for a hyphen that ends a line, and no line break after it.
_LINE = re.compile(r"[^\s\ufffe\x02][^\r\n\ufffe\x02]*[\ufffe\x02]?")
_LETTERS = str.maketrans(
    dict(
        zip(
            "ﬀﬁﬂﬃﬄﬅﬆ\ufffe\x02", ["ff", "fi", "fl", "ffi", "ffl", "st", "st", "-", "-"], strict=True
        )
    )
)

Box = tuple[float, float, float, float]


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    left: float
    right: float


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    y: float  # of its middle, in points from the top of the page as shown
    width: float
    height: float
    is_bold: bool = False
    is_row: bool = False  # of a table, by its own wide gaps
    cells: tuple[Cell, ...] = ()  # two or more, if it may be a row among others


@dataclass(frozen=True, slots=True)
class PdfPage:
    number: int  # from 1
    height: float
    lines: list[Line]  # in the order in which they were set
    pictured: float  # the share of its area that pictures cover


def read_pages(path: Path) -> Iterator[PdfPage]:
    with _opened(path) as file:
        first, count = 0, 1
        while first < count:
            with _PDFIUM:
                document = _document(file, path)
                count = len(document)
            try:
                for index in range(first, min(first + _PAGES_PER_OPENING, count)):
                    with _PDFIUM:
                        page = _page(document, index, path)
                    yield page
            finally:
                with _PDFIUM:
                    document.close()
            first += _PAGES_PER_OPENING


def read_stated_title(path: Path) -> str:
    """The title in the metadata."""
    with _opened(path) as file, _PDFIUM, closing(_document(file, path)) as document:
        try:
            return str(document.get_metadata_value("Title"))
        except UnicodeDecodeError:
            return ""


def _opened(path: Path) -> BinaryIO:
    files.require_file(path)
    if not path.stat().st_size:  # No program writes an empty PDF, so this is damage.
        raise InputError(str(files.empty_file(path)))
    return io.BytesIO(files.read_whole(path)) if path.suffix.lower() == ".gz" else path.open("rb")


def _document(file: BinaryIO, path: Path) -> pdfium.PdfDocument:
    file.seek(0)
    if b"%PDF-" not in (head := file.read(1024)):
        raise files.not_of_its_kind(path, head, "a PDF document")
    try:
        return pdfium.PdfDocument(file)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError(f"{path} is encrypted; save a copy without its password.") from None
        raise InputError(f"{path} is cut off or damaged; export or copy it again.") from None


def _page(document: pdfium.PdfDocument, index: int, path: Path) -> PdfPage:
    try:
        with closing(document[index]) as page, closing(page.get_textpage()) as text:
            return PdfPage(index + 1, page.get_height(), _lines(page, text), _pictured(page))
    except pdfium.PdfiumError:
        raise InputError(
            f"{path} is damaged at page {index + 1}; export or copy it again."
        ) from None


def _pictured(page: pdfium.PdfPage) -> float:
    area = 0.0
    scales = {0: 1.0}  # by depth, since a form scales all that it holds
    for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM]):
        a, b, c, d, *_ = each.get_matrix().get()
        scale = scales[each.level] * abs(a * d - b * c)
        if each.type == raw.FPDF_PAGEOBJ_FORM:
            scales[each.level + 1] = scale
        else:
            area += scale  # A picture is a unit square.
    return area / max(float(page.get_width() * page.get_height()), 1)


def _lines(page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> list[Line]:
    whole = text.get_text_range(errors="replace")
    rotation, (west, south, east, north) = page.get_rotation(), page.get_bbox()

    def box(unit: int) -> Box:
        """A character's two sides, then its top and bottom, on the page as shown."""
        index = raw.FPDFText_GetCharIndexFromTextIndex(text, unit)
        left, bottom, right, top = text.get_charbox(max(index, 0), loose=True)
        return {
            0: (left, right, north - top, north - bottom),
            90: (bottom, top, left - west, right - west),
            180: (left, right, bottom - south, top - south),
            270: (bottom, top, east - right, east - left),
        }[rotation]

    lines, starts = [], []
    unit = counted = 0
    for found in _LINE.finditer(whole):
        unit += _units(whole[counted : found.start()])
        counted, line = found.start(), found[0].rstrip()
        ends = unit, unit + _units(line) - 1
        first, last = map(box, ends)
        *_, top, bottom = max(first, last, key=lambda sides: sides[3] - sides[2])
        width = max(first[1], last[1]) - min(first[0], last[0])
        is_bold = all(_is_bold(text, end) for end in ends)
        lines.append(Line(line, (top + bottom) / 2, width, bottom - top, is_bold))
        starts.append(unit)
    # Asking for every word's place would be slow, so the search spreads from the sparse lines.
    waiting = [n for n, it in enumerate(lines) if it.width > _SPARSE * it.height * len(it.text)]
    sparse, seen = set(waiting), set(waiting)
    while waiting:
        index = waiting.pop()
        lines[index] = _with_cells(lines[index], starts[index], box, index in sparse)
        if lines[index].cells:
            beside = {max(index - 1, 0), min(index + 1, len(lines) - 1)} - seen
            waiting += beside
            seen |= beside
    return [replace(line, text=line.text.translate(_LETTERS)) for line in lines]


def _with_cells(line: Line, unit: int, box: Callable[[int], Box], is_sparse: bool) -> Line:
    words, counted = [], 0
    for word in re.finditer(r"\S+", line.text):
        unit += _units(line.text[counted : word.start()])
        counted = word.start()
        sides = box(unit)[:2] + box(unit + _units(word[0]) - 1)[:2]
        words.append(Cell(word[0].translate(_LETTERS), min(sides), max(sides)))
    if is_sparse and len(wide := _joined(words, line.height)) > 2:
        line = replace(line, text=" | ".join(cell.text for cell in wide), is_row=True)
    cells = _joined(words, _NARROW_GAP * line.height)
    return replace(line, cells=tuple(cells)) if len(cells) > 1 else line


def _joined(words: list[Cell], gap: float) -> list[Cell]:
    """The parts of a line between gaps that are wider than `gap`."""
    parts = [[words[0]]]
    for before, word in pairwise(words):
        if max(word.left - before.right, before.left - word.right) > gap:
            parts.append([])
        parts[-1].append(word)
    return [
        Cell(" ".join(w.text for w in its), min(w.left for w in its), max(w.right for w in its))
        for its in parts
    ]


def _is_bold(text: pdfium.PdfTextPage, unit: int) -> bool:
    name = ctypes.create_string_buffer(128)
    index = raw.FPDFText_GetCharIndexFromTextIndex(text, unit)
    raw.FPDFText_GetFontInfo(text, index, name, len(name), None)
    return bool(_BOLD.search(name.value))


def _units(text: str) -> int:
    """Count UTF-16 code units, as PDFium does."""
    return len(text.encode("utf-16-le")) // 2
