"""Splitting delimited text into rows, and inferring its separator."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from omoide.core.errors import InputError
from omoide.formats.io.files import extension
from omoide.formats.io.lines import MAX_LINE_CHARACTERS
from omoide.formats.tables.rows import SAMPLED_ROWS, NoTableError, TableRow

SEPARATORS = "\t,;|"
MAX_COLUMNS = 16_384  # Excel's own limit

# Unlike in CSV, a quote is literal unless it encloses the whole field.
_TAB_FIELD = re.compile(r'(?:"((?:[^"]++|"")*+)"|([^\t\r\n]*+))(\t|\r\n?|\n|\Z)')
_LINE_END = re.compile(r"\r\n?|\n")


def split_rows(path: Path, text: str, separator: str, strict: bool = True) -> Iterator[TableRow]:
    """Yield the rows that are not blank. A separator may end in a space, as in "en, de"."""
    rows = _tab_rows(text) if separator == "\t" else _csv_rows(path, text, separator, strict)
    for row in rows:
        if len(row.cells) > MAX_COLUMNS:
            raise InputError(
                f"{path} is over the limit of {MAX_COLUMNS:,} columns at line {row.line}; "
                "check its separators and line ends."
            )
        if max(map(len, row.cells), default=0) > MAX_LINE_CHARACTERS:
            raise _too_long(path, row.line)
        if any(map(str.strip, row.cells)):
            yield row


def sample_rows(path: Path, text: str, separator: str) -> list[TableRow]:
    """Return the first rows, stopping at an error, since the separator may be the wrong one."""
    sample = []
    with suppress(InputError):
        for row in islice(split_rows(path, text, separator, strict=False), SAMPLED_ROWS):
            sample.append(row)
    return sample


def infer_separator(path: Path, text: str, samples: dict[str, list[TableRow]]) -> str:
    """For a table without a header, choose the separator that splits most rows evenly."""
    if len(samples) == 1:
        return next(iter(samples))
    tabbed = _widths(samples["\t"])
    mostly_tabbed = 2 * len(tabbed) >= len(samples["\t"])
    if extension(path) == ".csv" and not _is_regular(samples["\t"]):  # Texts hold tabs too.
        regular = [each for each, rows in samples.items() if _is_regular(rows)]
        if tabbed and len(regular) == 1:
            return regular[0]
    if tabbed and (extension(path) == ".tsv" or mostly_tabbed):
        return "\t"
    if extension(path) != ".txt":  # Prose has commas too.
        widths = {separator: _widths(rows) for separator, rows in samples.items()}
        merits = {each: (len(found), len(set(found)) == 1) for each, found in widths.items()}
        best, *tied = (each for each in merits if merits[each] == max(merits.values()))
        if tied and widths[best]:
            line = next(row.line for row in samples[best] if len(row.cells) > 1)
            raise InputError(
                f"{path} has an unclear separator ({best} or {tied[0]}) at line {line}; "
                f"add a header that names the languages, or a first line such as sep={tied[0]}."
            )
        if 2 * len(widths[best]) >= len(samples[best]):
            return best
        for _ in split_rows(path, text, best if widths[best] else ","):
            pass  # An unclosed quote may have swallowed the separators.
    line = next((row.line for row in samples["\t"] if len(row.cells) == 1), 1)
    raise NoTableError(
        f"{path} is not a table, having no separator between two columns at line {line}; "
        "separate source and target by a tab, or pair two files with ‹parallel›."
    )


def _is_regular(rows: Sequence[TableRow]) -> bool:
    """Whether all rows are split alike, and not merely indented."""
    widths = {len(row.cells) for row in rows}
    return len(widths) == 1 and widths != {1} and any(row.cells[0] for row in rows)


def _widths(rows: Sequence[TableRow]) -> list[int]:
    """Count the cells of each row that has a separator after some text, not just an indent."""
    return [len(row.cells) for row in rows if row.filled[0] < len(row.cells) - 1]


def _tab_rows(text: str) -> Iterator[TableRow]:
    cells: list[str] = []
    first_line = line = 1
    for field in _TAB_FIELD.finditer(text):
        quoted, bare, end = field.groups()
        if quoted is None:
            cells.append(bare)
        else:
            cells.append(quoted.replace('""', '"'))
            line += len(_LINE_END.findall(quoted))
        if end != "\t" or len(cells) > MAX_COLUMNS:
            yield TableRow(first_line, cells)
            cells = []
            first_line = line = line + 1


def _csv_rows(path: Path, text: str, separator: str, strict: bool) -> Iterator[TableRow]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    line, loose = 1, False
    within_text = re.compile(rf"{re.escape(separator[0])}(?: |[0-9]{{3}}\s|(?<=[0-9],)[0-9])")

    def lines() -> Iterator[str]:
        nonlocal loose
        for each in io.StringIO(text, newline=""):
            if len(each) > MAX_LINE_CHARACTERS:  # before it becomes as many cells
                raise _too_long(path, line)
            loose = '"' not in each and within_text.search(each) is not None
            yield each

    reader = csv.reader(
        lines(),
        delimiter=separator[0],
        skipinitialspace=len(separator) > 1,
        strict=strict,
    )
    try:
        for cells in reader:
            yield TableRow(line, cells, loose)
            line = reader.line_num + 1
    except csv.Error as error:
        refusal = _too_long if "field limit" in str(error) else unclosed_quote
        raise refusal(path, line) from None


def _too_long(path: Path, line: int) -> InputError:
    return InputError(
        f"{path} has a line or a cell beyond the limit of {MAX_LINE_CHARACTERS:,} characters at "
        f"line {line}; look for an unclosed quote there."
    )


def unclosed_quote(path: Path, line: int) -> InputError:
    return InputError(
        f"{path} has an unclosed quote at line {line}; "
        "enclose the whole cell in quotes, and double those inside it."
    )
