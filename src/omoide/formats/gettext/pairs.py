"""Importing pairs from PO and POT files, and exporting entries as PO."""

import gettext
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from omoide.core.entries import Entry, Languages, Pair, Sides, Skipped
from omoide.core.errors import InputError, LanguageError
from omoide.formats.gettext.parser import (
    PoMessage,
    broken_entry,
    escape,
    only_comments,
    read_messages,
)
from omoide.formats.io.times import parse_time
from omoide.text.languages import base, recognise

_LANGUAGE_FIELDS = ("X-Source-Language", "Language")
_CHECKED_MESSAGES = 100
_MARK = re.compile(r"\[omoide \d+((?: (?:source|target)-(?:start|end))*)\]\Z")


class _Forms(NamedTuple):
    """The forms that translate `msgid` and `msgid_plural`. Some languages have only the first."""

    singular: int = 0
    plural: int | None = 1


def declared_languages(path: Path, source: str | None, target: str | None) -> Sides:
    return header_languages(read_header(path))


def read_header(path: Path) -> dict[str, str]:
    # Reading on reports a broken file before the user is asked for its languages.
    start = list(islice(read_messages(path), _CHECKED_MESSAGES))
    first = next((message for message in start if not message.obsolete), PoMessage(0))
    return first.header or {}


def header_languages(header: dict[str, str]) -> Sides:
    source, target = (recognise(header.get(name.lower(), "")) for name in _LANGUAGE_FIELDS)
    return source, target


def read_pairs(path: Path, languages: Languages | None) -> Iterator[Pair | Skipped]:
    return message_pairs(path, read_messages(path), languages)


def message_pairs(
    path: Path, messages: Iterable[PoMessage], languages: Languages | None
) -> Iterator[Pair | Skipped]:
    forms = _Forms()
    has_plural = False
    message = revised = None
    for message in messages:
        if message.header is not None:  # Joined catalogs have several.
            if languages is not None:
                _check_languages(path, message.header, languages)
            revised = _revised(message.header)
            rule = message.header.get("plural-forms", "")
            forms = _forms(rule)
            has_plural = bool(rule) and forms.plural is not None
        elif message.obsolete:
            yield Skipped("obsolete")
        elif message.fuzzy:
            yield Skipped("fuzzy")
        else:
            singular = 0 if message.plural is None else forms.singular
            yield _pair(message, message.source, singular, revised)
            if message.plural is not None:
                yield _pair(message, message.plural, forms.plural, revised)
    if message is None:
        raise only_comments(path)
    is_last_plural = message.plural is not None and not message.obsolete
    if has_plural and is_last_plural and len(message.targets) < 2:
        raise broken_entry(path, message.line)  # The file stops between two forms.


def _revised(header: dict[str, str]) -> datetime | None:
    """Parse the revision date. A zone with an odd spelling, such as "GMT+1", is read as UTC."""
    if header.get("project-id-version", "").strip() == "omoide":
        return None  # An export's date is that of its newest entry, and not that of an edit.
    date = header.get("po-revision-date", "").strip()
    return parse_time(date) or parse_time(date[: len("2015-03-05 09:15")])


def _pair(
    message: PoMessage, source: str, form: int | None, revised: datetime | None
) -> Pair | Skipped:
    if form is None:
        return Skipped("no plural form")
    target = message.targets.get(form)
    if not target:
        return Skipped("untranslated" if source else "blank")
    line = message.line or None
    return _without_mark(Pair(source, target, message.context or None, line=line, revised=revised))


def _check_languages(path: Path, header: dict[str, str], languages: Languages) -> None:
    for name, wanted in zip(_LANGUAGE_FIELDS[::-1], languages[::-1], strict=True):
        code = header.get(name.lower(), "")
        tag = recognise(code)
        if tag is not None and base(tag) != base(wanted):
            raise LanguageError(
                f'{path} says "{name}: {code}", which does not fit {languages}; '
                "check ‹from› and ‹to›, or correct the file's header."
            )


def _forms(rule: str) -> _Forms:
    if re.search(r"nplurals\s*=\s*1\b", rule):
        return _Forms(plural=None)
    formula = re.search(r"\bplural\s*=([^;]+)", rule)
    if formula is None:
        return _Forms()
    try:
        form_for = gettext.c2py(formula[1].strip())
        # Arabic and a few others start with a form for zero, and have a dual before the plural.
        return _Forms(form_for(1), form_for(3)) if form_for(1) != 0 else _Forms()
    except (ValueError, SyntaxError, ZeroDivisionError):  # A template says "EXPRESSION".
        return _Forms()


def write_entries(stream: BinaryIO, entries: Iterable[Entry], sides: Sides) -> int:
    # A message has no date, so only its place can tell a correction from what it corrects.
    ordered = sorted(entries, key=lambda entry: entry.time)
    newest = {(entry.context, entry.source): entry for entry in ordered}
    stream.write(_header(sides, ordered[-1].time if ordered else datetime.now(UTC)).encode())
    for entry in ordered:
        if re.search("[\0\x04]", f"{entry.source}{entry.target}{entry.context}"):
            raise InputError(
                f"Entry {entry.id} holds U+0000 or U+0004, which gettext reserves; "
                "remove that entry, or export as JSON Lines."
            )
        pair = _with_mark(entry, outdated=newest[entry.context, entry.source] is not entry)
        fields = {"msgctxt": pair.context, "msgid": pair.source, "msgstr": pair.target}
        lines = (f'{name} "{escape(text)}"\n' for name, text in fields.items() if text)
        stream.write(("\n" + "".join(lines)).encode())
    return len(ordered)


def _header(sides: Sides, revised: datetime) -> str:
    fields = {
        "Project-Id-Version": "omoide",
        "PO-Revision-Date": f"{revised:%Y-%m-%d %H:%M%z}",
        "Last-Translator": "none",
        "Language-Team": "none",
        "MIME-Version": "1.0",
        "Content-Type": "text/plain; charset=UTF-8",
        "Content-Transfer-Encoding": "8bit",
    }
    for name, tag in zip(_LANGUAGE_FIELDS, sides, strict=True):
        fields[name] = (tag or "").replace("-", "_")
    lines = (f'"{name}: {text}\\n"\n' for name, text in fields.items())
    return 'msgid ""\nmsgstr ""\n' + "".join(lines)


def _with_mark(entry: Entry, outdated: bool) -> Pair:
    """Make an entry acceptable to gettext, in a way that importing undoes.

    gettext allows one translation for a source and context, and both sides must agree in starting
    and ending with a newline. A mark such as "menu[omoide 17 target-end]" makes the context unique
    and lists the newlines that were added.
    """
    texts = {"source": entry.source, "target": entry.target}
    added = ""
    for side, other in (("source", entry.target), ("target", entry.source)):
        if other.startswith("\n") and not texts[side].startswith("\n"):
            texts[side] = "\n" + texts[side]
            added += f" {side}-start"
        if other.endswith("\n") and not texts[side].endswith("\n"):
            texts[side] += "\n"
            added += f" {side}-end"
    context = entry.context or ""
    if outdated or added or _MARK.search(context):
        context += f"[omoide {entry.id}{added}]"
    return Pair(texts["source"], texts["target"], context or None)


def _without_mark(pair: Pair) -> Pair:
    mark = _MARK.search(pair.context or "")
    if mark is None:
        return pair
    texts = {"source": pair.source, "target": pair.target}
    for added in mark[1].split():
        side, edge = added.split("-")
        text = texts[side]
        texts[side] = text.removeprefix("\n") if edge == "start" else text.removesuffix("\n")
    context = mark.string[: mark.start()] or None
    return replace(pair, source=texts["source"], target=texts["target"], context=context)
