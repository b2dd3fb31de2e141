"""JSON objects and arrays written again with other members, in their file's own layout."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from omoide.formats.io.text_file import Document
from omoide.formats.json.tree import Value, parse_json

Member = tuple[Value | None, str]  # the child whose place it has, if any, and its whole text


class JsonFile:
    def __init__(self, path: Path) -> None:
        self.document = Document.read(path)
        self.root = parse_json(self.document)

    def written(self, value: Value) -> str:
        return self.document.text[value.start : value.end]

    def label(self, value: Value) -> str:
        """What comes before a value in an object: its name and the colon."""
        return self.document.text[value.key_start : value.start]

    def relabelled(self, value: Value, name: str) -> str:
        return self.string(name) + self.label(value).rpartition('"')[2]

    def string(self, text: str) -> str:
        return json.dumps(text, ensure_ascii=self._escapes_all)

    def container(self, value: Value, members: Sequence[Member]) -> str:
        """A container that has children, with these members in their place."""
        text, children = self.document.text, list(value.children.values())
        if not members:
            return value.bracket + text[value.end - 1]
        opening = text[value.start + 1 : children[0].key_start]
        gaps = {
            after.start: text[before.end : after.key_start] for before, after in pairwise(children)
        }
        usual = min(gaps.values(), key=len, default="," + (opening or " "))
        pieces = [value.bracket, opening, members[0][1]]
        for child, member in members[1:]:
            pieces += gaps.get(child.start, usual) if child else usual, member
        return "".join(pieces) + text[children[-1].end : value.end]

    def adopted(self, text: str, origin: "JsonFile") -> str:
        """Text from another file, with this file's indentation and line ends."""

        def indented(line: re.Match[str]) -> str:
            depth = len(line[1]) // (len(origin._indent) or 1)
            return self.document.newline + self._indent * depth if self._indent else ""

        return re.sub(r"\r?\n([ \t]*)", indented, text)

    @cached_property
    def _indent(self) -> str:
        first = next(iter(self.root.children.values()), self.root)
        lead = self.document.lead(first.key_start)
        return lead.lstrip("\r\n") if lead.startswith(self.document.newline) else ""

    @cached_property
    def _escapes_all(self) -> bool:
        """Whether the file writes what is not ASCII as escapes."""
        text = self.document.text
        return text.isascii() and bool(re.search(r"\\u(?!00[0-7])", text))
