"""Reading questions, with their answers or their passage, from JSON Lines or a table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from omoide.core.errors import InputError
from omoide.formats.io.files import require_file
from omoide.formats.json import jsonl
from omoide.formats.registry import JSON_LINES, format_of
from omoide.formats.tables import delimited
from omoide.formats.tables.rows import SAMPLED_ROWS, Formatted, TableLayout, TableRow

_ROLES = {
    "question": re.compile(r"questions?|query|queries|q"),
    "answer": re.compile(r"(?:(?:alt|alternat(?:iv)?e|other|correct|expected)?answers?|a)\d*"),
    "passage": re.compile(r"passage(?:id|name)|docid|documentid"),
}
_LIST = re.compile(r"""\[\s*['"].*['"]\s*\]""", re.DOTALL)


@dataclass(frozen=True, slots=True)
class LabelledQuestion:
    text: str
    answers: tuple[str, ...] = ()
    passage: str | None = None  # an entry's name or number


def read_questions(path: Path) -> list[LabelledQuestion]:
    """Read a file's questions. A repeat for the same passage adds its answers to the first."""
    require_file(path)
    found = format_of(path)
    if found.name == JSON_LINES:
        read = _from_records(path)
    elif found.name == "XLSX":
        read = _from_workbook(path)
    elif found.is_table:
        read = _from_rows(path, *delimited.headed_rows(path, _layout, _no_header(path)))
    else:
        raise InputError(f"{path} is no file of questions; give JSON Lines, CSV, TSV or XLSX.")
    merged: dict[tuple[str, str | None], LabelledQuestion] = {}
    for line, text, given, passage in read:
        text, passage = text.strip(), (passage or "").strip() or None
        answers = [each.strip() for each in given if each.strip()]
        if bool(text) != bool(answers or passage):
            lack = "neither an answer nor a passage_id" if text else "an answer but no question"
            raise InputError(f"{path} has {lack} at line {line}; complete or remove that line.")
        if text:
            known = merged.get((text, passage), LabelledQuestion(text, (), passage))
            every = tuple(dict.fromkeys([*known.answers, *answers]))
            merged[text, passage] = replace(known, answers=every)
    if not merged:
        raise InputError(f"{path} holds no question; add some below its header.")
    return list(merged.values())


Read = Iterator[tuple[int, str, Sequence[str], str | None]]  # line, question, answers, passage


def _from_records(path: Path) -> Read:
    for record in jsonl.read_records(path):
        answers = record.labels("answers") + record.labels("answer")
        yield record.line, record.required("question", "query"), answers, record.label("passage_id")


def _from_workbook(path: Path) -> Read:
    from omoide.formats.tables import xlsx

    headed = False
    for rows in xlsx.sheet_rows(path):
        sample = list(islice(rows, SAMPLED_ROWS))
        if layout := _layout(sample):
            headed = True
            yield from _from_rows(path, chain(sample, rows), layout)
    if not headed:
        raise _no_header(path)


def _layout(sample: Sequence[TableRow]) -> TableLayout | None:
    for row in sample:
        asked, answered, named = (_columns(row, role) for role in _ROLES)
        if len(asked) == 1 and (answered or named):
            return TableLayout(asked[0], (answered or named)[0], row)
    return None


def _columns(row: TableRow, role: str) -> list[int]:
    headings = (re.sub(r"[\W_]|(?<=.)text$", "", cell.casefold()) for cell in row.cells)
    return [column for column, each in enumerate(headings) if _ROLES[role].fullmatch(each)]


def _from_rows(path: Path, rows: Iterable[TableRow], layout: TableLayout) -> Read:
    header = layout.header
    assert header is not None
    answered, named = _columns(header, "answer"), _columns(header, "passage")
    for row in rows:
        if row.line > header.line and row.cells != header.cells:  # Joined tables repeat it.
            answers = [row.cell(column) for column in answered]
            if any(isinstance(a, Formatted) or _LIST.fullmatch(a.strip()) for a in answers):
                raise InputError(
                    f"{path} has a date, a fraction or a list as an answer at line {row.line}; "
                    "give each answer as text, in a column or a row of its own."
                )
            yield row.line, row.cell(layout.source), answers, row.cell(next(iter(named), None))


def _no_header(path: Path) -> InputError:
    return InputError(
        f'{path} has no header with the columns "question" and "answer" or "passage_id"; add one.'
    )
