"""Parsing a .strings file, which is an old-style property list without its braces."""

import re
from dataclasses import dataclass
from pathlib import Path

from omoide.core.errors import InputError
from omoide.formats.io.text_file import TextFile

_COMMENT = re.compile(r"/\*.*?\*/|//[^\r\n]*+", re.DOTALL)
_GAP = re.compile(rf"(?:\s++|{_COMMENT.pattern})*+", re.DOTALL)
_TRAILING_COMMENTS = re.compile(r"(?:[ \t]*+(?:/\*[^\r\n]*?\*/|//[^\r\n]*+))*+[ \t]*+(?=[\r\n]|\Z)")
_STRING = re.compile(
    r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|(?!/[*/])[A-Za-z0-9_$/:.-]++""", re.DOTALL
)
_ESCAPE = re.compile(r"\\(?:(U[0-9A-Fa-f]{1,4}|u[0-9A-Fa-f]{4})|([0-7]{1,3})|(.))", re.DOTALL)
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_ESCAPED = str.maketrans(
    {chr(code): f"\\U{code:04X}" for code in range(32)}
    | {control: f"\\{letter}" for letter, control in _CONTROLS.items()}
    | {'"': '\\"', "\\": "\\\\"}
)


@dataclass(frozen=True, slots=True)
class StringsEntry:
    """`"key" = "text";`, with its offsets in the file."""

    key: str
    text: str
    comment_start: int  # of the comments directly above it; else its own start
    start: int
    value_start: int  # Both are the key's end in `"key";`, whose text is its key.
    value_end: int
    end: int  # after the semicolon
    line_end: int  # after the comments that follow on its line


class StringsFile:
    def __init__(self, path: Path) -> None:
        self.document = TextFile.read(path)
        if self.document.text.lstrip().startswith(("<", "bplist")):
            raise InputError(
                f"{path} is a compiled or XML property list; give the project's own .strings file."
            )
        self.entries: list[StringsEntry] = []
        position = 0
        while (start := self._skip(position)) < len(self.document.text):
            self.entries.append(self._entry(position, start))
            position = self.entries[-1].line_end
        # Of a key that occurs twice, Foundation uses the last.
        self.by_key = {entry.key: entry for entry in self.entries}

    def comment(self, entry: StringsEntry) -> str:
        return self.document.text[entry.comment_start : entry.start]

    def gap_before(self, offset: int) -> str:
        start = offset
        while start and self.document.text[start - 1].isspace():
            start -= 1
        return self.document.text[start:offset]

    def _entry(self, previous_end: int, start: int) -> StringsEntry:
        text = self.document.text
        key, value_end = self._string(start, "a key")
        value, value_start, position = key, value_end, self._skip(value_end)
        if text.startswith("=", position):
            value_start = self._skip(position + 1)
            value, value_end = self._string(value_start, "a text")
            position = self._skip(value_end)
        if not text.startswith(";", position):
            lacking = "a semicolon" if value_start < value_end else "an equals sign"
            raise self._malformed(value_end, f"lacks {lacking} or has a stray quotation mark")
        end = position + 1
        trailing = _TRAILING_COMMENTS.match(text, end)
        comment_start = self._comment_start(previous_end, start)
        line_end = trailing.end() if trailing else end
        return StringsEntry(key, value, comment_start, start, value_start, value_end, end, line_end)

    def _comment_start(self, previous_end: int, start: int) -> int:
        """A blank line separates an entry's comments from a heading or a licence."""
        for comment in reversed([*_COMMENT.finditer(self.document.text, previous_end, start)]):
            if self.document.line(start) - self.document.line(comment.end() - 1) > 1:
                break
            start = comment.start()
        return start

    def _skip(self, position: int) -> int:
        gap = _GAP.match(self.document.text, position)
        assert gap
        if self.document.text.startswith("/*", gap.end()):
            raise self._malformed(gap.end(), "has a comment that is never closed")
        return gap.end()

    def _string(self, start: int, role: str) -> tuple[str, int]:
        found = _STRING.match(self.document.text, start)
        if not found:
            raise self._malformed(start, f"lacks {role} between straight quotation marks")
        if found[0][0] not in "\"'":
            return found[0], found.end()

        def unescaped(escape: re.Match[str]) -> str:
            if escape[2] and not 0 < int(escape[2], 8) < 128:  # Higher ones are NeXTSTEP's.
                raise self._malformed(start, f"has {escape[0]} in the place of a character")
            if escape[3]:
                return _CONTROLS.get(escape[3], escape[3])
            return chr(int(escape[2], 8) if escape[2] else int(escape[1][1:], 16))

        # Git may convert the line ends within a text, which is no edit.
        text = _ESCAPE.sub(unescaped, found[0][1:-1].replace("\r\n", "\n"))
        try:  # Two escapes may be the halves of one character.
            return text.encode("utf-16", "surrogatepass").decode("utf-16"), found.end()
        except UnicodeDecodeError:
            raise self._malformed(start, "has half a character (a lone surrogate)") from None

    def _malformed(self, offset: int, cause: str) -> InputError:
        document = self.document
        return InputError(
            f"{document.path} {cause} at line {document.line(offset)}; mend that line."
        )


def quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPED)}"'
