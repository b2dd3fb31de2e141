"""JSON Lines: an object a line, with a `source` and a `target`, or with a `text`."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from omoide.core.entries import Entry, Kind, Languages, Pair, Passage, Sides, Skipped
from omoide.core.errors import InputError
from omoide.formats.io.files import wrong_kind
from omoide.formats.io.lines import read_document, split_lines
from omoide.formats.io.times import parse_time

_SURROGATE = re.compile("[\ud800-\udfff]")
# Objects arrive as tuples of fields, since a dict would hide a field that is given twice.
_DECODER = json.JSONDecoder(object_pairs_hook=tuple)
# Legal inside JSON strings, but terminals obey the controls, and many readers split at the others.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029]")


@dataclass(frozen=True, slots=True)
class JsonRecord:
    """The object on one line. Its field names ignore case."""

    path: Path
    line: int
    fields: dict[str, list[object]]

    def required(self, *names: str) -> str:
        """Return the text of the first of these fields that is present. A null is blank."""
        for name in names:
            if name in self.fields:
                return self.optional(name) or ""
        wanted = " or ".join(f'"{name}"' for name in names)
        found = ", ".join(ascii(name[:40]) for name in list(self.fields)[:10]) or "none"
        raise self._error(f"has no field {wanted}", f"add it or rename a field (it has {found})")

    def optional(self, name: str) -> str | None:
        value, *others = self.fields.get(name, [None])
        if others:
            raise self._error(f'has the field "{name}" twice', "keep one")
        if value is None:
            return None
        if not isinstance(value, str):
            raise self._error(
                f'has a field "{name}" that is not a string', "write it as text in quotes"
            )
        if _SURROGATE.search(value):
            raise self._error(
                f'has half a character (a lone surrogate) in "{name}"', "mend or remove its escape"
            )
        return value or None

    def label(self, name: str) -> str | None:
        """Return a field as text, even if it is a number, as an id or the title "1984" often is."""
        value, *others = self.fields.get(name, [None])
        return str(value) if type(value) in (int, float) and not others else self.optional(name)

    def labels(self, name: str) -> list[str]:
        """Return a field as a list of texts. An object gives its `text`, as SQuAD's answers do."""
        value, *others = self.fields.get(name, [None])
        value = dict(value).get("text", value) if isinstance(value, tuple) else value
        items = value if isinstance(value, list) else [value]
        texts = (
            dict(each).get("text", each) if isinstance(each, tuple) else each for each in items
        )
        found = (replace(self, fields={name: [each, *others]}).label(name) for each in texts)
        return [each for each in found if each is not None]

    def identifier(self) -> str | int | None:
        """Return `id` or `_id`. A whole number stays an integer, even where pandas wrote 1.0."""
        for name in ("id", "_id"):
            if (label := self.label(name)) is not None:
                value = self.fields[name][0]
                return int(value) if isinstance(value, int | float) and value % 1 == 0 else label
        return None

    def time(self) -> datetime | None:
        text = self.optional("time")
        if text is None:
            return None
        time = parse_time(text)
        if time is None:
            raise self._error(f"has the time {text[:40]!r}", "write it as 2024-03-05T09:15:00Z")
        return time

    def _error(self, cause: str, remedy: str) -> InputError:
        return InputError(f"{self.path} {cause} at line {self.line}; {remedy}.")


def read_records(path: Path) -> Iterator[JsonRecord]:
    for number, line in enumerate(split_lines(read_document(path), str(path)), 1):
        line = line.removeprefix("\ufeff").strip()  # Joined files have a mark at each seam.
        if not line:
            continue
        if number == 1 and line[0] in "[<":
            raise wrong_kind(path, "a JSON array" if line[0] == "[" else "an XML document")
        try:
            value = _DECODER.decode(line)
        except RecursionError:
            raise InputError(
                f"{path} nests beyond the limit of about 1,000 levels at line {number}; flatten it."
            ) from None
        except ValueError:
            value = None
        if not isinstance(value, tuple):
            raise InputError(
                f"{path} is cut off or is not JSON Lines at line {number}; "
                "put one whole JSON object on each line."
            )
        fields: dict[str, list[object]] = {}
        for name, content in value:
            fields.setdefault(name.strip().lower(), []).append(content)
        yield JsonRecord(path, number, fields)


def declared_languages(path: Path, source: str | None, target: str | None) -> Sides:
    next(read_records(path), None)  # A broken file is reported before its languages are asked for.
    return None, None


def read_pairs(path: Path, languages: Languages | None) -> Iterator[Pair | Skipped]:
    for record in read_records(path):
        yield Pair(
            record.required("source"),
            record.required("target"),
            context=record.optional("context"),
            name=record.optional("name"),
            time=record.time(),
            line=record.line,
            is_exported=record.fields.keys() >= {"name", "origin"},
        )


def kind_of(path: Path) -> Kind | None:
    """Judge by the first record's fields. Beside `text`, a lone `source` is only its origin."""
    fields = next((record.fields.keys() for record in read_records(path)), ())
    sides = {"source", "target"}.intersection(fields)
    if len(sides) < 2 and "text" in fields:
        return "passages"
    return "pairs" if sides else None


def read_passages(path: Path) -> Iterator[Passage]:
    for record in read_records(path):
        yield Passage(record.required("text"), record.label("title"), _name(record), record.line)


def read_documents(path: Path) -> Iterator[str]:
    return (record.required("text") for record in read_records(path))


def _name(record: JsonRecord) -> str | None:
    if record.fields.keys() >= {"name", "origin"}:  # An export's id is only its old memory's.
        return record.label("name")
    return record.label("id") or record.label("_id") or record.label("name")


def entry_record(entry: Entry) -> dict[str, object]:
    """An entry as the JSON object that exports hold."""
    if not entry.target:
        record = {"id": entry.id, "text": entry.text, "name": entry.name}
        title = {"title": entry.context} if entry.context else {}
        return {**record, **title, "origin": str(entry.origin)}
    return {
        "id": entry.id,
        "source": entry.source,
        "target": entry.target,
        "name": entry.name,
        "context": entry.context,
        "time": entry.time.isoformat(),
        "origin": str(entry.origin),
    }


def to_line(value: object) -> str:
    line = json.dumps(value, ensure_ascii=False)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def write_entries(stream: BinaryIO, entries: Iterable[Entry], languages: Sides) -> int:
    count = 0
    for entry in entries:
        line = to_line(entry_record(entry))
        # A file name in an origin may hold surrogates, which this turns into JSON escapes.
        stream.write(line.encode("utf-8", "backslashreplace") + b"\n")
        count += 1
    return count
