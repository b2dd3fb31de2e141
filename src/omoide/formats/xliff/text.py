"""The text of an XLIFF source or target, with its inline elements as codes."""

import re
from collections.abc import Iterator, Mapping
from xml.sax.saxutils import escape

from omoide.formats.catalogs.inline import InlineCode, Part, Sentence, as_placeholder
from omoide.formats.xml.stream import legal_text
from omoide.formats.xml.tree import Entity, Node, Tree

_WRAPPERS = {"g", "pc", "mrk"}
_STARTS = {"bpt", "bx", "sc", "sm"}
_ENDS = {"ept", "ex", "ec", "em"}
_ANGULAR_TAG = re.compile(r"(START|CLOSE)_(?!BLOCK_)([A-Z0-9_]+?)(?:_\d+)?")


def read_sentence(
    tree: Tree, node: Node, data: Mapping[str, str], source: Sentence | None = None
) -> Sentence:
    """Read a source or target. `data` holds the native text of a 2.0 unit's codes."""
    return Sentence(_parts(tree, node, data), source)


def write_sentence(sentence: Sentence, translation: str) -> str:
    return "".join(
        escape(legal_text(part), {"\r": "&#13;"}) if isinstance(part, str) else part.native
        for part in sentence.parts_of(translation)
    )


def is_empty(target: Node | None) -> bool:
    return target is None or not (
        target.text().strip() or any(node.name not in _WRAPPERS for node in target.descendants())
    )


def _parts(tree: Tree, node: Node, data: Mapping[str, str]) -> Iterator[Part]:
    for part in node.content:
        if isinstance(part, str):
            yield part
        elif isinstance(part, Entity):
            yield InlineCode(part.text(), as_placeholder(part.text()))
        elif part.get("mtype").endswith("-deleted"):
            continue
        elif part.name in _WRAPPERS and part.content and not _is_protected(part):
            start, end = (data.get(part.get(side), "") for side in ("dataRefStart", "dataRefEnd"))
            if not (as_placeholder(start) and as_placeholder(end) and end.startswith("</")):
                start, end = f"<{_tag(part)}>", f"</{_tag(part)}>"
            yield InlineCode(tree.start_tag(part), start, opens=part.start)
            yield from _parts(tree, part, data)
            yield InlineCode(tree.end_tag(part), end, closes=part.start)
        else:
            native = part.text() or data.get(part.get("dataRef")) or part.get("equiv-text")
            shown = as_placeholder(native)
            if part.name in _STARTS | _ENDS and not (shown and shown.startswith("<")):
                shown = f"<{'/' * (part.name in _ENDS)}{_tag(part)}>"
            shown = shown or _angular_tag(part.get("id"), native)
            yield InlineCode(tree.markup(part), shown, name=part.get("id"))


def _angular_tag(name: str, native: str) -> str | None:
    """Angular writes the halves of an element as placeholders, START_LINK and CLOSE_LINK."""
    half = _ANGULAR_TAG.fullmatch(name)
    if half is None:
        return None
    element = re.match(r"</?([A-Za-z][\w:-]*)", native)
    tag = element[1] if element else "g" + half[2].replace("_", "")
    return f'<{tag} id="{name}">' if half[1] == "START" else f"</{tag}>"


def _is_protected(node: Node) -> bool:
    return node.get("mtype") == "protected" or node.get("translate") == "no"


def _tag(node: Node) -> str:
    """Name a tag so that both halves of a pair agree, in the source as in the target."""
    link = node.get("startRef") or node.get("rid") or node.get("id") or node.get("mid")
    return "g" + re.sub(r"[^A-Za-z0-9]", "", link)
