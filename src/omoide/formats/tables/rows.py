"""The rows of a table, and the pair that each gives once its columns are known."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from omoide.core.entries import Pair, Sides, Skipped
from omoide.core.errors import InputError
from omoide.formats.tables.cells import has_error, status_fault
from omoide.formats.tables.headings import read_heading
from omoide.text.languages import base, compatible

SAMPLED_ROWS = 200  # The header is among these.


class NoTableError(InputError):
    """A text file has no columns. In a folder, a `.txt` file like that is passed over."""


class Formatted(str):
    """A date or a fraction in a sheet, whose displayed text (such as "50%") is not known."""


class TableRow(NamedTuple):
    line: int
    cells: Sequence[str]
    loose: bool = False  # It is CSV without quotes, with a space or digits after a separator.

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    @property
    def filled(self) -> list[int]:
        """The columns that hold something."""
        return [column for column, cell in enumerate(self.cells) if cell.strip()]


@dataclass(frozen=True, slots=True)
class TableLayout:
    """The columns of a table that hold the texts and what is said about them."""

    source: int
    target: int
    header: TableRow | None = None
    languages: Sides = (None, None)
    extras: dict[str, int] = field(default_factory=dict)  # the columns "context" and "name"
    statuses: dict[int, str] = field(default_factory=dict)  # the role of each such column
    language_column: int | None = None  # where each row names the language of its target
    source_language_column: int | None = None


def table_pairs(
    path: Path, rows: Iterable[TableRow], layout: TableLayout, wanted: Sides
) -> Iterator[Pair | Skipped]:
    """Yield a pair for each row, even with an empty cell, or the reason to skip the row."""
    header = layout.header
    sides = layout.languages[0] or wanted[0], layout.languages[1] or wanted[1]
    bases = tuple(base(tag) for tag in sides if tag)
    ticked = [column for column, role in layout.statuses.items() if role == "approved"]
    if ticked:  # A blank withholds approval only where some row has it.
        rows = list(rows)
        body = [row for row in rows if header and row.line > header.line]
        body = [row for row in body if header and row.cells != header.cells]
        ticked = [at for at in ticked if any(_approves(row.cell(at)) for row in body)]
    for row in rows:
        if header is not None and row.line < header.line:
            yield Skipped("above the header")
        elif header is not None and row.cells == header.cells:
            pass  # Joined tables repeat their header.
        elif _repeats_header(path, row, layout, sides, bases):
            yield Skipped("repeated header")
        elif reason := _fault(row, layout):
            yield Skipped(reason)
        elif ticked and not all(row.cell(column).strip() for column in ticked):
            yield Skipped("needs review")
        else:
            yield row_pair(row, layout)


def _approves(cell: str) -> bool:
    return bool(cell.strip()) and not status_fault("approved", cell)


def _repeats_header(
    path: Path, row: TableRow, layout: TableLayout, sides: Sides, bases: tuple[str, ...]
) -> bool:
    """Whether a joined table starts here. One with other languages or columns is refused."""
    # Each of the joined files may bring its byte-order mark.
    source = read_heading(row.cell(layout.source).strip('\ufeff"'), bases)
    if not (source.language or source.role):
        return False
    target = read_heading(row.cell(layout.target).strip('\ufeff"'), bases)
    first, second = source.language, target.language
    if first and second and base(first) != base(second):
        found = base(first), base(second)
        # "It, Es" is a pair like any other.
        if source.bare_code and found[0] != base(sides[0] or "en") and found[::-1] != bases:
            return False
        if all(compatible(a, b or a) for a, b in zip((first, second), sides, strict=True)):
            return True
    elif (source.role, target.role) == ("source", "target"):
        if not second or compatible(second, sides[1] or second):
            return True
    elif (source.role, target.role) != ("target", "source"):
        return False
    raise another_header(path, row)


def another_header(path: Path, row: TableRow) -> InputError:
    return InputError(
        f"{path} has a header for other languages or columns at line {row.line}; "
        "split the table there, or delete that row if it is no header."
    )


def row_pair(row: TableRow, layout: TableLayout) -> Pair:
    return Pair(
        row.cell(layout.source),
        row.cell(layout.target),
        context=row.cell(layout.extras.get("context")) or None,
        name=row.cell(layout.extras.get("name")) or None,
        line=row.line,
    )


def is_doubtful(row: TableRow, layout: TableLayout) -> bool:
    """Whether a text seems split at its own comma, as in "Open, then close" or "1,000 files".

    Such a row has the right number of cells if it leaves out its last, such as an empty note.
    """
    if not row.loose or len(row.cells) < 3:
        return False
    sides = layout.source, layout.target
    padded = [row.cell(column).startswith(" ") for column in sides]
    if all(padded):  # A translation keeps its source's space.
        return False
    for column in {*sides, *(side + 1 for side in sides)} - {0}:
        before, cell = row.cell(column - 1), row.cell(column)
        if before[-1:].strip() and cell.startswith(" ") and not cell.endswith(" "):
            return True
        if column - 1 in sides and _splits_number(before, cell, row.cells):
            return True
    return False


def _splits_number(before: str, after: str, cells: Sequence[str]) -> bool:
    """Match "1" and "000 files", but not "Error 404" and "404-Fehler"."""
    left, right = re.search(r"\d{1,3}$", before[-3:]), re.match(r"\d{1,9}", after)
    if left and right:  # The other side may show the whole number, as "1.000" or "1.5".
        marks = [*".' \xa0\u202f", *[""] * (len(right[0]) == 3)]
        if any(left[0] + mark + right[0] in cell for mark in marks for cell in cells):
            return True
    group = re.match(r"\d{3}(?=\s+[^\W\d])", after)
    return group is not None and before[-1:].isdigit() and group[0] not in before


def _fault(row: TableRow, layout: TableLayout) -> str | None:
    source, target = row.cell(layout.source), row.cell(layout.target)
    if Formatted in (type(source), type(target)):
        return "not text"
    if has_error(source, target):
        return "formula error"
    if row.loose and is_doubtful(row, layout):
        return "doubtful"
    if layout.language_column is not None or layout.source_language_column is not None:
        tags = row_languages(row, layout, layout.languages)
        if any(
            a and b and not compatible(a, b) for a, b in zip(tags, layout.languages, strict=True)
        ):
            return "missing language"
    for column, role in layout.statuses.items():
        if reason := status_fault(role, row.cell(column)):
            return reason
    return None


def row_languages(row: TableRow, layout: TableLayout, wanted: Sides) -> Sides:
    """Return the source and target language that a row names in its own cells."""
    bases = tuple(base(tag) for tag in wanted if tag)
    source = _named_language(row.cell(layout.source_language_column)[:100], bases)
    target = _named_language(row.cell(layout.language_column)[:100], bases)
    # A lone cell that names the source's language says nothing of the target's.
    is_silent = not source and target and base(target) == base(wanted[0] or "en")
    return source, None if is_silent else target


@lru_cache(maxsize=256)
def _named_language(cell: str, bases: tuple[str, ...]) -> str | None:
    # After "target", even "id" and "no" are languages.
    return read_heading(f"target ({cell})", bases).language
