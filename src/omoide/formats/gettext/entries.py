"""A PO file as blocks of text, an entry each, which join to give the file again."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import polib

from omoide.core.errors import InputError
from omoide.formats.gettext.parser import Message, read_messages
from omoide.formats.io.encoding import gettext_charset, po_encoding
from omoide.formats.io.text_file import Document

INDENT = r"^[^\S\n]*+\ufeff?[^\S\n]*+"  # all that the parser strips from a line
_WIDTH = 79
STRINGS = r'(?:\s*+(?:#~\s*+)?"(?:[^"\\\n]|\\.)*+")++'
_TARGET = re.compile(rf"{INDENT}msgstr(?:\[(\d+)\])?{STRINGS}", re.MULTILINE)
_FLAGS = re.compile(rf"{INDENT}#,([^\r\n]*)", re.MULTILINE)
_AFTER_FLAGS = re.compile(rf"{INDENT}(?:#\||msgctxt|msgid)", re.MULTILINE)
_IDENTITY = re.compile(rf"^#~\s*(?:msgctxt({STRINGS})\s*#~\s*)?msgid({STRINGS})", re.MULTILINE)


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    """An entry with the comments and blank lines before it. An obsolete one has no message."""

    text: str
    message: Message | None = None

    @property
    def identity(self) -> tuple[str | None, str] | None:
        """Its context and msgid, which no two entries may share. An empty context is one too."""
        if self.message:
            has_context = re.search(rf"{INDENT}msgctxt", self.text, re.MULTILINE)
            return (self.message.context or "") if has_context else None, self.message.source
        found = _IDENTITY.search(self.text)
        return found and (found[1] and _joined(found[1]), _joined(found[2]))

    @property
    def header(self) -> dict[str, str] | None:
        return self.message.header if self.message else None

    @property
    def ignores_checks(self) -> bool:
        """Whether it has Weblate's flag for a translation that is right as it is."""
        return "ignore-all-checks" in " ".join(_FLAGS.findall(self.text))

    @property
    def syntaxes(self) -> tuple[str, ...]:
        flags = re.findall(r"(?<![\w+-])[\w+-]+-format", " ".join(_FLAGS.findall(self.text)))
        wanted = (flag for flag in flags if not flag.startswith(("no-", "impossible-")))
        return tuple(flag.removeprefix("possible-") for flag in wanted)


def read_blocks(path: Path) -> tuple[Document, list[Block]]:
    document = Document.read(path, po_encoding)
    remaining = iter([message for message in read_messages(path) if not message.obsolete])
    blocks = [Block(text, next(remaining) if live else None) for text, live in _cut(document.text)]
    if not any(block.identity for block in blocks):
        raise InputError(f"{path} holds only comments, so it may be cut off; copy it again.")
    return document, blocks


def declared_charset(header: Mapping[str, str]) -> str | None:
    charset = gettext_charset(f"Content-Type: {header.get('content-type', '')}")
    return None if not charset or charset.lower().startswith(("utf-16", "utf-32")) else charset


def with_targets(block: str, targets: Mapping[str, str], forms: int | None, newline: str) -> str:
    """A block with these translations, and exactly `forms` forms if it is a plural."""
    found = list(_TARGET.finditer(block))
    kept = {target[1] or "": target[0] for target in found}
    lines = [
        kept[name]
        if name in kept and name not in targets
        else _field(f"msgstr[{name}]" if name else "msgstr", targets.get(name, ""), newline)
        for name in ([""] if forms is None else map(str, range(forms)))
    ]
    return block[: found[0].start()] + newline.join(lines) + block[found[-1].end() :]


def with_fuzzy_flag(block: str, newline: str) -> str:
    # gettext heeds only the last line of flags.
    if flags := list(_FLAGS.finditer(block)):
        place = flags[-1].start(1)
        return f"{block[:place]} fuzzy{',' if flags[-1][1].strip() else ''}{block[place:]}"
    keyword = _AFTER_FLAGS.search(block)
    assert keyword
    return f"{block[: keyword.start()]}#, fuzzy{newline}{block[keyword.start() :]}"


def without_fuzzy_flag(block: str) -> str:
    """A block without the flag, and without the previous source that goes with it."""

    def others(line: re.Match[str]) -> str:
        flags = [flag for flag in line[2].split(",") if flag.strip() != "fuzzy"]
        return f"{line[1]}{','.join(flags)}{line[3]}" if flags else ""

    block = re.sub(rf"{INDENT}#\|.*\n", "", block, flags=re.MULTILINE)
    return re.sub(rf"({INDENT}#,)([^\r\n]*)(\r?\n)", others, block, flags=re.MULTILINE)


def fields_of(body: str) -> dict[str, str]:
    """The text after each keyword."""
    found = re.findall(
        rf"^(msgctxt|msgid_plural|msgid|msgstr(?:\[\d\])?)({STRINGS})", body, re.MULTILINE
    )
    return {keyword: _joined(strings) for keyword, strings in found}


def _cut(text: str) -> Iterator[tuple[str, bool]]:
    """Each block, and whether it is a live entry."""
    start = end = 0
    ended: str | None = None  # the prefix of the msgstr that the block has reached
    for found in re.finditer(r"[^\n]+\n?", text):
        line = found[0].removeprefix("\ufeff").strip()
        if not line:
            continue
        prefix = "#~" if line.startswith("#~") else ""
        words = line.removeprefix(prefix).lstrip()
        if ended is not None and not (prefix == ended and words.startswith(('"', "msgstr"))):
            yield text[start:end], not ended
            start, ended = end, None
        if words.startswith("msgstr"):
            ended = prefix
        end = found.end()
    if ended is not None:
        yield text[start:end], not ended
        start = end
    if text[start:]:
        yield text[start:], False


def _field(keyword: str, text: str, newline: str) -> str:
    """A keyword and its string, wrapped as gettext's tools wrap them."""
    lines = [polib.escape(line) for line in re.findall(r"[^\n]*\n|[^\n]+", text)]
    if len(lines) <= 1 and len(whole := f'{keyword} "{"".join(lines)}"') <= _WIDTH:
        return whole
    wrapper = textwrap.TextWrapper(
        _WIDTH - 2, drop_whitespace=False, break_long_words=False, break_on_hyphens=False
    )
    pieces = (f'"{piece}"' for line in lines for piece in wrapper.wrap(line))
    return newline.join([f'{keyword} ""', *pieces])


def _joined(strings: str) -> str:
    return polib.unescape("".join(re.findall(r'"((?:[^"\\]|\\.)*)"', strings)))
