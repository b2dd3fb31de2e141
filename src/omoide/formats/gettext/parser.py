"""A streaming parser of PO files, which importing and filling share.

It refuses an entry that is cut off or out of order, since such a file has probably been damaged.
Obsolete entries (`#~`) follow the same grammar, but a faulty one is only a comment.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from omoide.core.errors import InputError
from omoide.formats.io.encoding import po_encoding, stated_encoding
from omoide.formats.io.files import wrong_kind
from omoide.formats.io.lines import MAX_LINE_CHARACTERS, read_document, split_lines

OBSOLETE_PREFIX = re.compile(r'^#~\s*(?=msg(?:ctxt|id|str)|")')

_LINE = re.compile(r'(msgctxt|msgid|msgid_plural|msgstr|msgstr\[\d\])?\s*"((?:[^"\\]++|\\.)*+)"')
_KEYWORD_ORDER = re.compile(r"(msgctxt )?msgid (msgstr|msgid_plural( msgstr\[\d\])+)")
# Numeric escapes stand for bytes, as in C, so a run of them is decoded together.
_ESCAPE = re.compile(r"((?:\\[0-7]{1,3}|\\x[0-9a-fA-F]{1,2}|\\a)+)|\\.")
_UNESCAPED = {f"\\{name}": it for name, it in zip('\\"trnvbf', '\\"\t\r\n\v\b\f', strict=True)}
_ESCAPED = str.maketrans({character: name for name, character in _UNESCAPED.items()})


@dataclass(frozen=True, slots=True)
class PoMessage:
    """The content of an entry in a PO or MO file."""

    line: int  # of its msgid; 0 in an MO file
    source: str = ""
    plural: str | None = None
    targets: dict[int, str] = field(default_factory=dict)  # by plural form
    context: str | None = None  # An empty msgctxt differs from none.
    fuzzy: bool = False
    obsolete: bool = False
    header: dict[str, str] | None = None  # If it is a header: its fields, named in lower case.
    last_line: int = 0

    @property
    def identity(self) -> tuple[str | None, str]:
        """The msgctxt and msgid, which no two entries of a file may share."""
        return self.context, self.source


def read_messages(path: Path) -> Iterator[PoMessage]:
    """Yield a file's messages in order. A faulty obsolete entry gives one without targets."""
    charset = "utf-8"

    def noted_charset(head: bytes) -> str | None:
        nonlocal charset
        charset = stated_encoding(head, path, po_encoding) or charset
        return po_encoding(head)

    entry = _OpenEntry(path)
    for number, line in enumerate(split_lines(read_document(path, noted_charset), str(path)), 1):
        line, is_obsolete = OBSOLETE_PREFIX.subn("", line.removeprefix("\ufeff").strip())
        if line and entry.ends_before(line, bool(is_obsolete)):
            yield entry.message()
            # Stray obsolete lines must not take the fuzzy flag of the entry that follows.
            entry = _OpenEntry(path, fuzzy=entry.fuzzy and "msgid" not in entry.keywords)
        if entry.line and not entry.obsolete and (is_obsolete or line.startswith("#~")):
            raise broken_entry(path, entry.line)
        if line.startswith("#,"):
            entry.fuzzy |= "fuzzy" in re.split(r"[,\s]+", line)
        elif line and not line.startswith("#"):
            entry.add(line, number, bool(is_obsolete), charset)
    if entry.line:
        yield entry.message()


def escape(text: str) -> str:
    """Escape a text for the inside of a PO string."""
    return text.translate(_ESCAPED)


def broken_entry(path: Path, line: int) -> InputError:
    return InputError(
        f"{path} has an entry that is cut off or out of order at line {line}; "
        "mend it or copy the file again."
    )


def only_comments(path: Path) -> InputError:
    return InputError(f"{path} holds only comments, so it may be cut off; copy it again.")


@dataclass(slots=True)
class _OpenEntry:
    """The entry that the parser is in."""

    path: Path
    line: int = 0  # 0 while it has only comments
    last_line: int = 0
    fuzzy: bool = False
    obsolete: bool = False
    faulty: bool = False
    keywords: list[str] = field(default_factory=list)
    strings: list[list[str]] = field(default_factory=list)  # those after each keyword
    characters: int = 0

    def ends_before(self, line: str, is_obsolete: bool) -> bool:
        if self.obsolete and not is_obsolete:
            return True
        if self.keywords and self.keywords[-1].startswith("msgstr"):
            return is_obsolete != self.obsolete or line.startswith(("#", "msgctxt", "msgid"))
        is_misplaced = self.faulty or "msgid" in self.keywords
        return self.obsolete and is_misplaced and bool(re.match(r"msg(ctxt|id)\b", line))

    def add(self, line: str, number: int, is_obsolete: bool, charset: str) -> None:
        self.line, self.last_line, self.obsolete = self.line or number, number, is_obsolete
        try:
            self._add_string(line, number, charset)
        except InputError:
            if not is_obsolete:
                raise
            self.faulty = True

    def message(self) -> PoMessage:
        texts = dict(zip(self.keywords, map("".join, self.strings), strict=True))
        repeats = len(texts) < len(self.keywords)
        if self.faulty or repeats or not _KEYWORD_ORDER.fullmatch(" ".join(texts)):
            if not self.obsolete:
                raise broken_entry(self.path, self.line)
            return PoMessage(self.line, obsolete=True, last_line=self.last_line)
        context, source = texts.pop("msgctxt", None), texts.pop("msgid")
        plural = texts.pop("msgid_plural", None)
        targets = {int(name.strip("msgtr[]") or 0): text for name, text in texts.items()}
        is_header = context is None and not source and not self.obsolete
        header = _header_fields(texts.get("msgstr", "")) if is_header else None
        return PoMessage(
            self.line,
            source,
            plural,
            targets,
            context,
            self.fuzzy,
            self.obsolete,
            header,
            self.last_line,
        )

    def _add_string(self, line: str, number: int, charset: str) -> None:
        match = _LINE.fullmatch(line)
        if match is None:
            if number == 1 and line[0] in "<{[":
                raise wrong_kind(self.path, "an XML document" if line[0] == "<" else "JSON")
            raise InputError(
                f"{self.path} is cut off or is not valid PO at line {number}; "
                "check that line's keyword and quotes."
            )
        keyword, text = match.groups("")
        if not self.keywords and keyword not in ("msgctxt", "msgid"):
            raise broken_entry(self.path, number)
        try:
            text = _ESCAPE.sub(lambda found: _unescaped(found, charset), text)
        except UnicodeError:
            raise InputError(
                f"{self.path} has escapes that are not valid {charset.upper()} at line {number}; "
                "write the characters themselves."
            ) from None
        if keyword == "msgid":
            self.line = number
        self.characters += len(line)
        if self.characters > MAX_LINE_CHARACTERS:
            raise InputError(
                f"{self.path} has over {MAX_LINE_CHARACTERS:,} characters in the entry at line "
                f"{self.line}; split that entry."
            )
        if keyword:
            self.keywords.append(keyword)
            self.strings.append([])
        self.strings[-1].append(text)


def _unescaped(found: re.Match[str], charset: str) -> str:
    if found[1] is None:
        return _UNESCAPED.get(found[0], found[0])
    return found[1].encode().decode("unicode_escape").encode("latin-1").decode(charset)


def _header_fields(text: str) -> dict[str, str]:
    """Parse the "Name: value" lines of a header. A line without a colon continues its field."""
    fields: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in text.splitlines():
        name, colon, value = line.partition(":")
        if colon:
            lines = fields[name.strip().lower()] = []
        lines.append((value if colon else line).strip())
    return {name: "\n".join(lines) for name, lines in fields.items()}
