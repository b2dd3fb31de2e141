"""Delimited text to rows, and which separator it uses."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from omoide.core.errors import InputError
from omoide.formats.files import extension
from omoide.formats.lines import MAX_LINE_CHARACTERS
from omoide.formats.table import SAMPLED_ROWS, NoTableError, Row

SEPARATORS = "\t,;|"

# Unlike in CSV, a quote is literal unless it encloses the whole field.
_TAB_FIELD = re.compile(r'(?:"((?:[^"]++|"")*+)"|([^\t\r\n]*+))(\t|\r\n?|\n|\Z)')
_LINE_END = re.compile(r"\r\n?|\n")


def split_rows(path: Path, text: str, separator: str, strict: bool = True) -> Iterator[Row]:
    """The rows that hold something. A separator may end in a space, as in "en, de"."""
    rows = _tab_rows(text) if separator == "\t" else _csv_rows(path, text, separator, strict)
    return (row for row in rows if any(map(str.strip, row.cells)))


def sample_rows(path: Path, text: str, separator: str) -> list[Row]:
    return list(islice(split_rows(path, text, separator, strict=False), SAMPLED_ROWS))


def infer_separator(path: Path, text: str, samples: dict[str, list[Row]]) -> str:
    """For a table without a header: the separator that splits most rows, and splits them alike."""
    if len(samples) == 1:
        return next(iter(samples))
    tabbed = _widths(samples["\t"])
    if tabbed and (extension(path) == ".tsv" or 2 * len(tabbed) >= len(samples["\t"])):
        return "\t"
    if extension(path) != ".txt":  # Prose has commas too.
        widths = {separator: _widths(rows) for separator, rows in samples.items()}
        merits = {each: (len(found), len(set(found)) == 1) for each, found in widths.items()}
        best, *rivals = (each for each in merits if merits[each] == max(merits.values()))
        if rivals and widths[best]:
            line = next(row.line for row in samples[best] if len(row.cells) > 1)
            raise InputError(
                f"{path} has an unclear separator ({best} or {rivals[0]}) at line {line}; "
                f"add a header that names the languages, or a first line such as sep={rivals[0]}."
            )
        if 2 * len(widths[best]) >= len(samples[best]):
            return best
        for _ in split_rows(path, text, best if widths[best] else ","):
            pass  # An unclosed quote may have swallowed the separators.
    line = next((row.line for row in samples["\t"] if len(row.cells) == 1), 1)
    raise NoTableError(
        f"{path} is not a table, having no separator between two columns at line {line}; "
        "separate source and target by a tab, or pair two files with --parallel."
    )


def _widths(rows: Sequence[Row]) -> list[int]:
    """Of the rows that are split after some text, rather than merely indented."""
    return [len(row.cells) for row in rows if row.filled[0] < len(row.cells) - 1]


def _tab_rows(text: str) -> Iterator[Row]:
    cells: list[str] = []
    first_line = line = 1
    for field in _TAB_FIELD.finditer(text):
        quoted, bare, end = field.groups()
        if quoted is None:
            cells.append(bare)
        else:
            cells.append(quoted.replace('""', '"'))
            line += len(_LINE_END.findall(quoted))
        if end != "\t":
            yield Row(first_line, cells)
            cells = []
            first_line = line = line + 1


def _csv_rows(path: Path, text: str, separator: str, strict: bool) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator[0],
        skipinitialspace=len(separator) > 1,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        if not strict:
            return
        if "field limit" in str(error):
            raise InputError(
                f"{path} has a cell beyond the limit of {MAX_LINE_CHARACTERS:,} characters at "
                f"line {line}; look for an unclosed quote there."
            ) from None
        raise unclosed_quote(path, line) from None


def unclosed_quote(path: Path, line: int) -> InputError:
    return InputError(
        f"{path} has an unclosed quote at line {line}; "
        "enclose the whole cell in quotes, and double those inside it."
    )
