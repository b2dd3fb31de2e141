"""PO files an entry at a time, checked before polib sees them.

Left to itself, polib loads the whole file, takes a string's last character for its closing quote,
accepts an entry that stops before its translation, and leaves numeric escapes as they are.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import polib

from omoide.core.errors import InputError
from omoide.formats.io.encoding import po_encoding, stated_encoding
from omoide.formats.io.files import wrong_kind
from omoide.formats.io.lines import MAX_LINE_CHARACTERS, read_document, split_lines

_BATCH_ENTRIES = 100  # Setting polib's parser up costs more than parsing an entry.
_LINE = re.compile(r'(msgctxt|msgid|msgid_plural|msgstr|msgstr\[\d\])?\s*"((?:[^"\\]++|\\.)*+)"')
_OBSOLETE_MSGID = re.compile(r'#~\s*msgid\s*"')
_ESCAPE = re.compile(r"((?:\\[0-7]{1,3}|\\x[0-9a-fA-F]{1,2}|\\a)+)|\\.")
# polib would end a line at each of these, so they pass through it as surrogates, which no
# decoded text holds.
_HIDE = {ord(end): 0xD800 + i for i, end in enumerate("\r\v\f\x1c\x1d\x1e\x85\u2028\u2029")}
_REVEAL = {hidden: end for end, hidden in _HIDE.items()}


@dataclass(frozen=True, slots=True)
class Message:
    """An entry of a PO file. Its header is one too, with no source and no context."""

    line: int
    source: str = ""
    plural: str | None = None
    targets: dict[int, str] = field(default_factory=dict)
    context: str | None = None
    fuzzy: bool = False
    obsolete: bool = False
    header: dict[str, str] | None = None  # with names in lower case


@dataclass(slots=True)
class _Draft:
    """The lines of an entry, while they are being gathered."""

    line: int = 0
    fuzzy: bool = False
    obsolete: bool = False
    keywords: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    characters: int = 0

    @property
    def complete(self) -> bool:
        return bool(self.keywords) and self.keywords[-1].startswith("msgstr")


def read_messages(path: Path) -> Iterator[Message]:
    drafts = _read_drafts(path)
    while batch := list(islice(drafts, _BATCH_ENTRIES)):
        yield from _parse(batch, path)


def _read_drafts(path: Path) -> Iterator[_Draft]:
    charset = "utf-8"

    def noted_charset(head: bytes) -> str | None:
        nonlocal charset
        charset = stated_encoding(head, path, po_encoding) or charset
        return po_encoding(head)

    draft = _Draft()
    for number, line in enumerate(split_lines(read_document(path, noted_charset), str(path)), 1):
        line = line.removeprefix("\ufeff").strip()
        if draft.complete and line.startswith(("#", "msgctxt", "msgid")):
            yield _checked(draft, path)
            draft = _Draft()
        if line.startswith("#,"):
            draft.fuzzy |= "fuzzy" in re.split(r"[,\s]+", line)
        elif line.startswith("#~") and draft.lines:
            raise broken_entry(path, draft.line)
        elif _OBSOLETE_MSGID.match(line):
            yield _Draft(number, obsolete=True)
            draft = _Draft()
        elif line and not line.startswith("#"):
            _add_line(draft, line, charset, path, number)
    if draft.lines:
        yield _checked(draft, path)


def broken_entry(path: Path, line: int) -> InputError:
    return InputError(
        f"{path} has an entry that is cut off or out of order at line {line}; "
        "mend it or copy the file again."
    )


def _add_line(draft: _Draft, line: str, charset: str, path: Path, number: int) -> None:
    match = _LINE.fullmatch(line)
    if match is None:
        if number == 1 and line[0] in "<{[":
            raise wrong_kind(path, "an XML document" if line[0] == "<" else "JSON")
        raise InputError(
            f"{path} is cut off or is not valid PO at line {number}; "
            "check that line's keyword and quotes."
        )
    keyword, text = match.groups("")
    if not draft.keywords and keyword not in ("msgctxt", "msgid"):
        raise broken_entry(path, number)  # polib would add it to the entry before.
    try:
        text = _ESCAPE.sub(lambda escape: _resolve(escape, charset), text)
    except UnicodeError:
        raise InputError(
            f"{path} has escapes that are not valid {charset.upper()} at line {number}; "
            "write the characters themselves."
        ) from None
    if keyword == "msgid" or not draft.line:
        draft.line = number
    draft.characters += len(line)
    if draft.characters > MAX_LINE_CHARACTERS:
        raise InputError(
            f"{path} has over {MAX_LINE_CHARACTERS:,} characters in the entry at line "
            f"{draft.line}; split that entry."
        )
    if keyword:
        draft.keywords.append(keyword)
    draft.lines.append(f'{keyword} "{_swap(text, _HIDE)}"')


def _resolve(escape: re.Match[str], charset: str) -> str:
    """Resolve a run of the escapes that polib lacks. They stand for bytes, as in C."""
    if escape[1] is None:
        return escape[0]
    data = escape[1].encode().decode("unicode_escape").encode("latin-1")
    return polib.escape(data.decode(charset))


def _swap(text: str, table: dict[int, int]) -> str:
    return text if text.isprintable() else text.translate(table)


def _checked(draft: _Draft, path: Path) -> _Draft:
    keywords = set(draft.keywords)
    repeats = len(keywords) < len(draft.keywords)
    mixes_forms = ("msgid_plural" in keywords) == ("msgstr" in keywords)
    if not draft.complete or repeats or mixes_forms:
        raise broken_entry(path, draft.line)
    return draft


def _parse(drafts: list[_Draft], path: Path) -> Iterator[Message]:
    live = [draft for draft in drafts if not draft.obsolete]
    # The leading newline keeps polib from taking the text for the name of a file.
    text = "\n" + "\n".join(line for draft in live for line in draft.lines)
    try:
        catalogue = polib.pofile(text, encoding="utf-8")
    except OSError:
        catalogue = None
    # polib sets an entry with an empty msgid aside as the header.
    if catalogue is not None and len(catalogue) == len(live):
        entries = iter(catalogue)
        for draft in drafts:
            yield (
                Message(draft.line, obsolete=True)
                if draft.obsolete
                else _message(draft, next(entries))
            )
    elif len(drafts) > 1:  # Single out the header, or the fault.
        for draft in drafts:
            yield from _parse([draft], path)
    elif catalogue is None:
        raise broken_entry(path, drafts[0].line)
    elif "msgctxt" in drafts[0].keywords:
        yield Message(drafts[0].line)
    else:
        header = {name.strip().lower(): value for name, value in catalogue.metadata.items()}
        yield Message(drafts[0].line, header=header)


def _message(draft: _Draft, entry: polib.POEntry) -> Message:
    targets = entry.msgstr_plural or {0: entry.msgstr}
    return Message(
        draft.line,
        source=_swap(entry.msgid, _REVEAL),
        plural=_swap(entry.msgid_plural, _REVEAL) if entry.msgstr_plural else None,
        targets={form: _swap(text, _REVEAL) for form, text in targets.items()},
        context=_swap(entry.msgctxt or "", _REVEAL) or None,
        fuzzy=draft.fuzzy,
    )
