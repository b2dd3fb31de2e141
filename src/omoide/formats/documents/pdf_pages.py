"""The lines of a PDF's pages and where they stand, one page at a time."""

import io
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import pypdfium2 as pdfium
from pypdfium2 import raw

from omoide.core.errors import InputError
from omoide.formats import files
from omoide.formats.documents.pdf_streams import check_streams

# PDFium keeps all that it has parsed until the document is closed.
_PAGES_PER_OPENING = 100
_SPARSE = 0.55  # of a line's height, for each character; prose takes about 0.4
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
class Line:
    text: str
    y: float  # of its middle, in points from the top of the page as shown
    width: float
    height: float
    is_row: bool = False  # of a table


@dataclass(frozen=True, slots=True)
class Page:
    number: int  # from 1
    height: float
    lines: list[Line]  # in the order in which they were set
    has_picture: bool


def read_pages(path: Path) -> Iterator[Page]:
    with _opened(path) as file:
        check_streams(file, path)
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


def _page(document: pdfium.PdfDocument, index: int, path: Path) -> Page:
    try:
        with closing(document[index]) as page, closing(page.get_textpage()) as text:
            pictured = any(True for _ in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
            return Page(index + 1, page.get_height(), list(_lines(page, text)), pictured)
    except pdfium.PdfiumError:
        raise InputError(
            f"{path} is damaged at page {index + 1}; export or copy it again."
        ) from None


def _lines(page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> Iterator[Line]:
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

    unit = counted = 0
    for found in _LINE.finditer(whole):
        unit += _units(whole[counted : found.start()])
        counted, line = found.start(), found[0].rstrip()
        first, last = box(unit), box(unit + _units(line) - 1)
        *_, top, bottom = max(first, last, key=lambda sides: sides[3] - sides[2])
        width = max(first[1], last[1]) - min(first[0], last[0])
        height, cells = bottom - top, [line]
        if width > _SPARSE * height * len(line):  # Asking for every word's place would be slow.
            cells = _cells(line, unit, box, height)
        is_row = len(cells) > 2
        shown = " | ".join(cells) if is_row else line
        yield Line(shown.translate(_LETTERS), (top + bottom) / 2, width, height, is_row)


def _cells(line: str, unit: int, box: Callable[[int], Box], height: float) -> list[str]:
    """The parts of a line between gaps that are wider than it is high."""
    cells, start = [], 0
    for gap in re.finditer(r"\s+", line):
        before = box(unit + _units(line[: gap.start()]) - 1)
        after = box(unit + _units(line[: gap.end()]))
        if max(after[0] - before[1], before[0] - after[1]) > height:
            cells.append(line[start : gap.start()])
            start = gap.end()
    return [*cells, line[start:]]


def _units(text: str) -> int:
    """PDFium counts in UTF-16."""
    return len(text.encode("utf-16-le")) // 2
