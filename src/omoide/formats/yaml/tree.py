"""A YAML tree with each node's offsets in the text. No alias is expanded and no tag is run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scanner import Scanner

from omoide.core.errors import InputError
from omoide.formats.io.files import ExpansionBudget, wrong_kind
from omoide.formats.io.text_file import MAX_DEPTH, TextFile, too_deep

Step = str | int
KeyPath = tuple[Step, ...]

_COLON = re.compile(r"[ \t]*+:")
_TO_DASH = re.compile(r"(?:\s++|#[^\r\n]*+|[&!]\S*+)*+-")
_PROPERTIES = re.compile(r"(?:[&!]\S*+(?:\s++|#[^\r\n]*+)*+)*+")
_REST_OF_LINE = re.compile(r"[^\r\n]*+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NULLS = ("", "~", "null", "Null", "NULL")


@dataclass(slots=True, eq=False)
class Node:
    kind: Literal["scalar", "mapping", "sequence", "alias"]
    entry: int  # where its key or its dash starts
    start: int  # of its value, after any anchor and tag
    end: int
    label: str = ""  # its key as written
    text: str = ""  # a scalar's value, or an alias's name
    style: str = ""  # a scalar's quote, "|" or ">"
    anchor: str | None = None
    tag: str | None = None
    is_flow: bool = False  # whether it has brackets
    in_flow: bool = False  # whether it stands within brackets
    target: "Node | None" = None  # of an alias
    children: dict[Step, "Node"] = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        if self.kind == "scalar":
            return not self.text or (not self.style and self.text in _NULLS)
        return self.kind != "alias" and not self.children

    @property
    def is_block_scalar(self) -> bool:
        return self.style in ("|", ">")

    def walk(self, key: KeyPath = ()) -> Iterator[tuple[KeyPath, "Node"]]:
        yield key, self
        for step, child in self.children.items():
            yield from child.walk((*key, step))


class YamlTree:
    def __init__(self, document: TextFile) -> None:
        self.document, self.text = document, document.text
        self.root = _parse(document)

    def column(self, node: Node) -> int:
        return node.entry - self.line_start(node.entry)

    def line_start(self, offset: int) -> int:
        return self.document.line_start(offset)

    def line_end(self, node: Node) -> int:
        """Where a node ends, with the comment that follows it on its line."""
        rest = _REST_OF_LINE.match(self.text, node.end)
        return rest.end() if rest and not node.in_flow else node.end

    def starts_line(self, node: Node) -> bool:
        return not node.in_flow and not self.text[self.line_start(node.entry) : node.entry].strip()

    def comments_start(self, node: Node, after: int) -> int:
        """Where the comments directly above a node start, or else the node, from `after` on."""
        start = node.entry
        while self.starts_line(node) and (line := self.line_start(start)):
            above = self.line_start(line - 1)
            if above < after or not self.text.startswith(" " * self.column(node) + "#", above):
                break
            start = above + self.column(node)
        return start


@lru_cache(maxsize=4)  # A fill reads each file several times, and the parser is slow.
def _parse(document: TextFile) -> Node:
    try:
        root = _Composer(document).root()
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        offset = mark.index if mark else getattr(error, "position", 0)
        problem = getattr(error, "problem", None) or "a character that is not allowed"
        raise _invalid(document, offset, problem) from None
    if root.kind != "mapping" and not root.is_empty:
        found = "a YAML list" if root.kind == "sequence" else "a single YAML value"
        raise wrong_kind(document.path, found)
    return root


def _invalid(document: TextFile, offset: int, problem: str) -> InputError:
    return InputError(
        f"{document.path} is cut off or is not valid YAML at line {document.line(offset)} "
        f"({problem[:100]}); mend that line."
    )


class _Scanner(Scanner):
    def check_value(self) -> bool:
        """ruamel.yaml takes the colon of Ruby's symbol in `{unit: :day}` for a key's."""
        is_symbol = self.reader.peek(-1).isspace() and self.reader.peek(1).isalpha()
        return not is_symbol and bool(super().check_value())


class _Composer:
    """Builds the tree from the parser's events."""

    def __init__(self, document: TextFile) -> None:
        self._document, self._text = document, document.text
        parser = YAML(typ="safe", pure=True)
        parser.Scanner = _Scanner
        self._events = parser.parse(document.text)
        self._anchors: dict[str, Node] = {}
        self._key_characters = 0

    def root(self) -> Node:
        self._next()
        if not isinstance(self._next(), events.DocumentStartEvent):
            return Node("scalar", 0, 0, 0)
        root = self._node(self._next(), 0, 0, False, 0, 0)
        self._next()
        if isinstance(event := self._next(), events.DocumentStartEvent):
            raise self._refused("a second document", event.start_mark.index, "give it its own file")
        if self._document.path.exists():
            ExpansionBudget(self._document.path, "its keys").spend(self._key_characters)
        return root

    def _next(self) -> Any:
        try:
            return next(self._events)
        except (ValueError, OverflowError, AssertionError):  # as for "\U99999999" or "%YAML 1.9"
            raise InputError(
                f"{self._document.path} has an escape or a directive that is not valid; mend it."
            ) from None

    def _node(
        self, event: Any, entry: int, indicator: int, in_flow: bool, depth: int, above: int
    ) -> Node:
        """Read a value whose colon or dash ends at `indicator`, under keys of length `above`."""
        if depth > MAX_DEPTH:
            raise too_deep(self._document.path)
        self._key_characters += above
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise _invalid(self._document, start, f"no anchor &{event.anchor} comes before it")
            target = self._anchors[event.anchor]
            return Node(
                "alias", entry, start, end, "", event.anchor, in_flow=in_flow, target=target
            )
        properties = _PROPERTIES.match(self._text, start, end)
        node = Node("scalar", entry, properties.end() if properties else start, end)
        node.anchor, node.tag, node.in_flow = event.anchor, event.tag, in_flow
        if node.anchor:
            self._anchors[node.anchor] = node
        if isinstance(event, events.ScalarEvent):
            node.text, node.style = self._value(event), event.style or ""
            if start == end:  # The parser puts a missing value at the next token.
                node.start = node.end = indicator
            elif node.is_block_scalar:
                node.end = node.start + _block_length(self._text[node.start : end])
            return node
        node.kind = "mapping" if isinstance(event, events.MappingStartEvent) else "sequence"
        node.is_flow, node.end = bool(event.flow_style), start
        while not isinstance(event := self._next(), events.CollectionEndEvent):
            step, label, entry, indicator = self._entry(node, event)
            value = self._next() if node.kind == "mapping" else event
            length = above + len(str(step))
            child = self._node(value, entry, indicator, node.is_flow, depth + 1, length)
            node.children[step], node.end, child.label = child, child.end, label
        if node.is_flow:
            node.end = event.end_mark.index
        return node

    def _entry(self, parent: Node, event: Any) -> tuple[Step, str, int, int]:
        """Return a member's key, the key as written, its start, and the end of its indicator."""
        start, end = event.start_mark.index, event.end_mark.index
        if parent.kind == "sequence":
            dash = None if parent.is_flow else _TO_DASH.match(self._text, parent.end)
            entry, indicator = (dash.end() - 1, dash.end()) if dash else (start, start)
            return len(parent.children), "", entry, indicator
        colon = _COLON.match(self._text, end)
        if not (colon and isinstance(event, events.ScalarEvent)) or event.anchor:
            raise self._refused("a complex key", start, "write it as `key: value`")
        key = self._value(event)
        if key in parent.children:
            raise self._refused(f"the key {key[:60]!r} twice,", start, "keep one")
        return key, self._text[start:end], start, colon.end()

    def _value(self, event: Any) -> str:
        text: str = event.value
        if event.style == ">":
            text = text.replace("\a", "")  # ruamel.yaml may mark where it folded.
        if not _SURROGATE.search(text):
            return text
        try:  # JSON's way to write an emoji
            return text.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeError:
            fault = "half a character (a lone surrogate)"
            raise self._refused(fault, event.start_mark.index, "mend its escape") from None

    def _refused(self, fault: str, offset: int, remedy: str) -> InputError:
        line = self._document.line(offset)
        return InputError(f"{self._document.path} has {fault} at line {line}; {remedy}.")


def _block_length(written: str) -> int:
    """The length of a block scalar up to the end of the last line that belongs to its value."""
    if "+" in written.split()[0]:
        return len(written.rstrip(" ").removesuffix("\n").removesuffix("\r"))
    rest = _REST_OF_LINE.match(written, len(written.rstrip(" \r\n")))
    return rest.end() if rest else len(written)
