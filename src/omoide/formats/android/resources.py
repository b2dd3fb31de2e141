"""The strings, arrays and plurals of an Android file, with their quoting and inline elements."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

from omoide.core.errors import InputError
from omoide.formats.catalogs.inline import InlineCode, Part, Sentence, as_placeholder
from omoide.formats.io.files import ExpansionBudget
from omoide.formats.xml.tree import Entity, Node, Tree

_TOKEN = re.compile(r'((?:\\u[0-9a-fA-F]{4})+)|\\(.?)|(")|([ \t\r\n]+)|[^\\" \t\r\n]+', re.DOTALL)
_REFERENCE = re.compile(r"\s*(@(null|empty)|@[+*]?([\w.]+:)?\w+/[\w.]+|\?[\w.:/]+)\s*")
# What aapt2 reads as a colour, a number, a dimension or a boolean, where the type is left open.
_TYPED_VALUE = re.compile(
    r"\s*(#[0-9a-fA-F]{3,8}|0x[0-9a-fA-F]+|true|false|TRUE|FALSE|True|False"
    r"|[-+]?[\d.]+(e[-+]?\d+)?(px|di?p|sp|pt|in|mm|%p?)?)\s*"
)
_KINDS = {"array": "string-array", "item": "string"}  # other spellings of the same resources
_NEEDS_ESCAPE = re.compile(r"""[\\'"\x00-\x1f\ufffe\uffff]|^[@?]|^ | \Z|(?<= ) """)
_ESCAPES = {"\n": r"\n", "\t": r"\t"} | {mark: "\\" + mark for mark in "\\'\"@?"}


@dataclass(frozen=True, slots=True)
class Resource:
    node: Node
    name: str
    values: dict[str, Node]  # by quantity or position; a string's only one is under ""

    def key(self, item: str) -> str:
        return f"{self.name}[{item}]" if item else self.name

    @property
    def translatable(self) -> bool:
        return _translatable(self.node)

    def texts(self) -> dict[str, Node]:
        """The values that are there to be translated."""
        return {
            item: node
            for item, node in self.values.items()
            if self.translatable and _translatable(node) and self._is_text(node)
        }

    def _is_text(self, node: Node) -> bool:
        is_typed = self.node.name in _KINDS and _TYPED_VALUE.fullmatch(node.text())
        return not (is_typed or _is_reference(node))


def read_resources(path: Path) -> tuple[Tree, dict[tuple[str, str], Resource]]:
    """Parse a file, and return its tree and its text resources by kind and name."""
    tree = Tree(path, "resources")
    resources: dict[tuple[str, str], Resource] = {}
    budget = ExpansionBudget(path, "the names of its arrays")
    for node in tree.root.children("string", "string-array", "plurals", *_KINDS):
        if node.name == "item" and node.get("type") != "string":
            continue
        if node.name in _KINDS and "string" not in node.get("format", "string"):
            continue
        kind = _KINDS.get(node.name, node.name)
        product = node.get("product", "default")
        name = node.get("name") + ("" if product == "default" else f"@{product}")
        items = [node] if kind == "string" else node.children("item")
        budget.spend(len(name) * len(items))
        values = {
            "" if item is node else item.get("quantity", str(place)): item
            for place, item in enumerate(items)
        }
        if (kind, name) in resources or len(values) < len(items) or not name:
            fault = f"defines {name[:60]!r} twice" if name else "has a resource without a name"
            raise InputError(f"{path} {fault}, at line {tree.line(node)}; mend that line.")
        resources[kind, name] = Resource(node, name, values)
    return tree, resources


def _translatable(node: Node) -> bool:
    return node.get("translatable").lower() != "false"


def _is_reference(node: Node) -> bool:
    """Whether a value only names another resource, as "@string/ok" does."""
    return bool(_REFERENCE.fullmatch(node.text()))


def read_sentence(tree: Tree, node: Node, source: Sentence | None = None) -> Sentence:
    return Sentence(_unescaped(list(_parts(tree, node, protect=True))), source)


def read_plain(tree: Tree, node: Node) -> str:
    """Return the string as the app gets it, with its styling tags but without `xliff:g`."""
    parts = _unescaped(list(_parts(tree, node, protect=False)))
    return "".join(part if isinstance(part, str) else part.native for part in parts)


def has_bare_apostrophe(node: Node) -> bool:
    """Tell whether an apostrophe is neither escaped nor within quotes, which aapt2 refuses."""
    quoted = False
    for token in _TOKEN.finditer(node.text()):
        quoted ^= bool(token[3])
        if not quoted and token[0][0] != "\\" and "'" in token[0]:
            return True
    return False


def write_sentence(sentence: Sentence, translation: str, cdata: bool) -> str:
    parts = sentence.parts_of(translation)
    pieces = []
    for place, part in enumerate(parts):
        if isinstance(part, InlineCode):
            pieces.append(part.native)
            continue
        # Next to a code, a space is at no edge of the string, and "@" starts no reference.
        before, after = "x" * (place > 0), "x" * (place < len(parts) - 1)
        text = _NEEDS_ESCAPE.sub(_escape, before + part + after)
        text = text.removeprefix(before).removesuffix(after)
        as_section = "<![CDATA[" + text.replace("]]>", "]]]]><![CDATA[>") + "]]>"
        pieces.append(as_section if cdata else escape(text))
    return "".join(pieces)


def _escape(found: re.Match[str]) -> str:
    return _ESCAPES.get(found[0]) or f"\\u{ord(found[0]):04X}"


def _parts(tree: Tree, node: Node, protect: bool) -> Iterator[Part]:
    for part in node.content:
        if isinstance(part, str):
            yield part
        elif isinstance(part, Entity):
            yield InlineCode(part.text(), as_placeholder(part.text()))
        elif part.name == "g" and protect:
            yield InlineCode(tree.markup(part), as_placeholder(part.text()), name=part.get("id"))
        elif part.name == "g":
            yield from _parts(tree, part, protect)
        elif part.self_closing:
            yield InlineCode(tree.markup(part), as_placeholder(tree.markup(part)))
        else:
            shown = as_placeholder(tree.start_tag(part))
            yield InlineCode(tree.start_tag(part), shown, opens=part.start)
            yield from _parts(tree, part, protect)
            yield InlineCode(tree.end_tag(part), shown and f"</{part.tag}>", closes=part.start)


def _unescaped(parts: list[Part]) -> Iterator[Part]:
    """Resolve escapes and quotes. Unquoted whitespace collapses, and goes at the edges."""
    quoted = started = space = False
    for part in Sentence(parts).parts:
        for token in [part] if isinstance(part, InlineCode) else _TOKEN.finditer(part):
            if not isinstance(token, InlineCode) and token[4] and not quoted:
                space = started
                continue
            yield " " * space
            started, space = True, False
            if isinstance(token, InlineCode):
                yield token
            elif token[1]:
                yield bytes.fromhex(token[1].replace("\\u", "")).decode("utf-16-be", "replace")
            elif token[2] is not None:
                yield {"n": "\n", "t": "\t"}.get(token[2], token[2])
            elif token[3]:
                quoted = not quoted
            else:
                yield token[0]
