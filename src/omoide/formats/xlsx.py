"""Excel workbooks, each sheet a table."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from omoide.core.entries import Languages, Pair, Sides, Skipped
from omoide.core.errors import InputError
from omoide.formats import files
from omoide.formats.archives import opened_zip, read_member
from omoide.formats.table import (
    SAMPLED_ROWS,
    Formatted,
    Layout,
    Row,
    find_header,
    headerless,
    table_pairs,
)

# calamine holds a sheet as a full grid, however few of its cells are filled.
MAX_CELLS = 10_000_000

_ROW_OR_CELL = re.compile(
    rb"""<(?:[\w.-]++:)?(?:(row)|c)(?=[\s/>])(?=[^<>]*+>)"""
    rb"""(?:[^<>]*?\sr\s*+=\s*+["']([A-Za-z]{0,9}+)0*(\d{1,12}))?[^<>]*?(/?)>"""
)
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si\b")
_SHARED_STRING_USE = re.compile(rb"""\st\s*=\s*["']s["'][^<>]{0,200}>\s*<(?:\w+:)?v>(\d{1,10})""")


@dataclass(frozen=True, slots=True)
class _Sheet:
    name: str
    layout: Layout | None  # None where it lacks the header that another sheet has


def declared_languages(path: Path, source: str | None, target: str | None) -> Sides:
    sheets = _sheets(path, _open(path), (source, target))
    return next((sheet.layout.languages for sheet in sheets if sheet.layout), (None, None))


def read_pairs(path: Path, languages: Languages | None) -> Iterator[Pair | Skipped]:
    workbook = _open(path)
    for sheet in _sheets(path, workbook, languages or (None, None)):
        if sheet.layout is None:
            yield Skipped("other sheet")
            continue
        for unit in table_pairs(_rows(path, workbook, sheet.name), sheet.layout):
            sides = (unit.source, unit.target) if isinstance(unit, Pair) else ()
            yield Skipped("not text") if Formatted in map(type, sides) else unit


def sheet_rows(path: Path) -> Iterator[Iterator[Row]]:
    workbook = _open(path)
    return (_rows(path, workbook, name) for name in workbook.sheet_names)


def _sheets(path: Path, workbook: CalamineWorkbook, wanted: Sides) -> list[_Sheet]:
    samples = {
        name: sample
        for name in workbook.sheet_names
        if (sample := list(islice(_rows(path, workbook, name), SAMPLED_ROWS)))
    }
    if not samples:
        raise files.empty_file(path)
    sheets = [_Sheet(name, find_header(path, sample, wanted)) for name, sample in samples.items()]
    if any(sheet.layout for sheet in sheets):
        return sheets
    return [_Sheet(name, headerless(path, sample, wanted)) for name, sample in samples.items()]


def _rows(path: Path, workbook: CalamineWorkbook, name: str) -> Iterator[Row]:
    line = 0
    try:
        sheet = workbook.get_sheet_by_name(name)
        for line, values in enumerate(() if sheet.start is None else sheet.iter_rows(), 1):
            cells = list(map(_text, values))
            if any(map(str.strip, cells)):
                yield Row(line, cells)
    except CalamineError:
        raise _damaged(path) from None
    except OverflowError:
        raise InputError(
            f"{path} has a date or a duration that is out of range in row {line + 1}; "
            "format that cell as text."
        ) from None


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and float(value).is_integer():
        return str(int(value))
    return Formatted(value)


def _open(path: Path) -> CalamineWorkbook:
    data = files.read_whole(path)
    files.require_office_zip(path, data, "an Excel workbook", ".xlsx")
    with opened_zip(data, _damaged(path)) as archive:
        _check_limits(path, archive, len(data))
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError:
        raise _damaged(path) from None


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is cut off, damaged or not a workbook; save it again from Excel.")


def _check_limits(path: Path, archive: zipfile.ZipFile, packed_bytes: int) -> None:
    allowance = min(files.unpacked_allowance(packed_bytes), files.MAX_WHOLE_BYTES)
    too_large = InputError(
        f"{path} unpacks beyond the limit of {allowance >> 20} MiB for a workbook of its size; "
        "save it as CSV."
    )
    if sum(member.file_size for member in archive.infolist()) > allowance:
        raise too_large
    lengths: list[int] = []
    uses: Counter[int] = Counter()
    for member in archive.infolist():
        content = read_member(archive, member)
        if _extent(content) > MAX_CELLS:
            raise InputError(
                f"{path} has a sheet that spans more than the limit of {MAX_CELLS:,} cells; "
                "delete its outlying cells, or save it as CSV."
            )
        lengths += map(len, _SHARED_STRING.split(content)[1:])
        uses.update(int(use[1]) for use in _SHARED_STRING_USE.finditer(content))
    # A text is stored once, and copied into every cell that shows it.
    if sum(length * uses[index] for index, length in enumerate(lengths)) > allowance:
        raise too_large


def _extent(content: bytes) -> int:
    """The number of cells from A1 to a sheet's last filled row and column."""
    height = width = row = column = 0
    for found in _ROW_OR_CELL.finditer(content):  # One that names no place follows the last.
        is_row, letters, number, is_empty = found.groups()
        if is_row:
            row, column = int(number or row + 1), 0
            continue
        column = _column_number(letters) if letters else column + 1
        if not is_empty:
            height, width = max(height, int(number or row)), max(width, column)
    return height * width


@lru_cache(maxsize=1024)
def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("A") + 1
    return number
