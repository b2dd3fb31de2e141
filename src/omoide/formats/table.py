"""Rows of cells to pairs: which row is the header, and which columns hold the two languages."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from omoide.core.entries import Languages, Pair, Sides, Skipped
from omoide.core.errors import InputError, LanguageError
from omoide.formats.headings import EVERYDAY_HEADINGS, Heading, read_heading
from omoide.formats.multilingual import OtherLanguagesError, Survey, choose
from omoide.text.languages import base

SAMPLED_ROWS = 200  # The header is among these.
_TITLE_ROWS = 10  # Further down, a row that names just any languages is taken for text.


class NoTableError(InputError):
    """A text file has no columns. In a folder, a `.txt` file like that is passed over."""


class Formatted(str):
    """A sheet's date or fraction. What the sheet shows for it, such as "50%", is not known."""


class Row(NamedTuple):
    line: int
    cells: Sequence[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    @property
    def filled(self) -> list[int]:
        """The columns that hold something."""
        return [column for column, cell in enumerate(self.cells) if cell.strip()]


@dataclass(frozen=True, slots=True)
class Layout:
    """Where a table keeps what."""

    source: int
    target: int
    header: Row | None = None
    languages: Sides = (None, None)
    extras: dict[str, int] = field(default_factory=dict)  # the columns "context" and "name"


def find_header(path: Path, sample: Sequence[Row], wanted: Sides) -> Layout | None:
    """The layout under the first row that names both languages, or else source and target."""
    for number, row in enumerate(sample):
        if number >= _TITLE_ROWS and not wanted[1]:
            break
        headings = _headings(row, wanted)
        layout = _by_language(path, row, headings, wanted) or _by_role(row, headings, wanted)
        if layout is not None:
            return layout
    return None


def headerless(path: Path, sample: Sequence[Row], wanted: Sides) -> Layout:
    """The first two columns, unless a row looks like a header that names something else."""
    for row in sample[:_TITLE_ROWS]:
        _refuse_partial_header(path, row, wanted)
    wide = [row for row in sample if len(row.filled) > 1]
    columns = sorted({column for row in wide for column in row.filled})
    source, target, *others = columns or (0, 1)
    if others and len(wide) > 1 and all(row.cell(source).strip().isdigit() for row in wide[1:]):
        raise InputError(
            f"{path} has numbers in its first column from line {wide[1].line}, and no header that "
            "names its languages; add one, such as en and de."
        )
    return Layout(source, target)


def table_pairs(rows: Iterable[Row], layout: Layout) -> Iterator[Pair | Skipped]:
    """A pair for each row, even where a cell is empty."""
    header = layout.header
    for row in rows:
        if header is not None and row.line < header.line:
            yield Skipped("above the header")
        elif header is None or row.cells != header.cells:  # Joined tables repeat their header.
            yield Pair(
                row.cell(layout.source),
                row.cell(layout.target),
                context=row.cell(layout.extras.get("context")) or None,
                name=row.cell(layout.extras.get("name")) or None,
                line=row.line,
            )


def _headings(row: Row, wanted: Sides) -> dict[int, Heading]:
    bases = tuple(base(tag) for tag in wanted if tag)
    headings = {column: read_heading(row.cells[column], bases) for column in row.filled}
    # Even with --to id, the first column of "ID, English, Indonesian" holds numbers.
    named = Counter(each.language for each in headings.values() if each.language)
    total, first = named.total(), next(iter(headings), None)
    for column, heading in headings.items():
        if not heading.language or row.cells[column].strip().casefold() not in EVERYDAY_HEADINGS:
            continue
        if total > 2 and (named[heading.language] > 1 or column == first):
            headings[column] = read_heading(row.cells[column], ())
            named[heading.language] -= 1
            total -= 1
    return headings


def _by_language(
    path: Path, row: Row, headings: dict[int, Heading], wanted: Sides
) -> Layout | None:
    plain = {base(h.language) for h in headings.values() if h.language and not h.annotated}
    tags = {
        column: heading.language
        for column, heading in headings.items()
        if heading.language and not (heading.annotated and base(heading.language) in plain)
    }
    codes = tuple(tags.values())
    present = set(map(base, codes))
    given = [base(tag) for tag in wanted if tag]
    one_language = len(given) == 2 and given[0] == given[1]
    # "English, Englisch" is a pair like any other.
    if len(codes if one_language else set(codes)) < 2 or not present.issuperset(given):
        return None
    if len(given) == 2 and choose(codes, Languages(*map(str, wanted))) is None:
        return None
    original = next((tags[at] for at in tags if headings[at].role == "source"), None)
    if original is None and len(codes) == 2:
        original = codes[0]
    elif original is None:
        original = next((tag for tag in codes if base(tag) == "en"), None)
    found = Survey(path, [codes]).languages(*wanted, original)
    positions = choose(codes, Languages(wanted[0] or found.source, wanted[1] or found.target))
    if positions is None:
        return None
    source, target = (list(tags)[position] for position in positions)
    for tag in (tags[source], tags[target]):
        if codes.count(tag) > 1 + (tags[source] == tags[target]):
            raise InputError(
                f"{path} has several columns for {tag} at line {row.line}; rename all but one."
            )
    return Layout(source, target, row, (tags[source], tags[target]), _extras(headings))


def _by_role(row: Row, headings: dict[int, Heading], wanted: Sides) -> Layout | None:
    columns = {heading.role: column for column, heading in reversed(headings.items())}
    if "source" not in columns or "target" not in columns:
        return None
    source, target = columns["source"], columns["target"]
    stated = headings[source].language, headings[target].language
    if any(base(a) != base(b) for a, b in zip(stated, wanted, strict=True) if a and b):
        return None
    return Layout(source, target, row, stated, _extras(headings))


def _extras(headings: dict[int, Heading]) -> dict[str, int]:
    return {h.role: at for at, h in reversed(headings.items()) if h.role in ("context", "name")}


def _refuse_partial_header(path: Path, row: Row, wanted: Sides) -> None:
    if len(row.filled) < 2:
        return  # a title
    headings = _headings(row, wanted)
    named = {column: heading for column, heading in headings.items() if heading.language}
    tags = {heading.language for heading in named.values()}
    given = {base(tag) for tag in wanted if tag}
    if len(named) == 1:
        (heading,) = named.values()
        beside_role = any(other.role for other in headings.values())
        suspect = beside_role or not heading.bare_code or base(heading.language or "") in given
    else:
        suspect = len(tags) > 1
    if suspect:
        written = ", ".join(row.cells[column].strip() for column in named)
        needed = " and ".join(tag for tag in wanted if tag) if all(wanted) else "both languages"
        kind = OtherLanguagesError if len(named) > 1 else LanguageError
        raise kind(
            f"{path} has a header at line {row.line} that names {written}, not {needed}; "
            "check --from and --to, or name both languages in the header."
        )
