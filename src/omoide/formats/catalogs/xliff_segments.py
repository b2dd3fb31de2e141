"""The units of an XLIFF file, and how far the translation of each segment has come."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from omoide.formats import xliff_units
from omoide.formats.catalogs.xliff_text import is_empty
from omoide.formats.catalogs.xml_tree import Node, Tree
from omoide.formats.xml_stream import Element, read_elements

# XLIFF 2.0 has no state for review, so this tells machine output from an untranslated copy.
SUGGESTION = "omoide:mt-suggestion"

Status = Literal["open", "draft", "approved"]


@dataclass(frozen=True, slots=True, eq=False)
class Segment:
    source: Node
    target: Node | None
    status: Status
    locked: bool
    holder: Node | None = None  # of its own state: a 2.0 <segment>, or Trados's <sdl:seg>


@dataclass(frozen=True, slots=True, eq=False)
class TransUnit:
    tree: Tree
    file: Node
    node: Node
    context: str | None
    data: Mapping[str, str]  # the native text of codes
    segments: list[Segment]


def read_units(tree: Tree) -> list[TransUnit]:
    nodes = (
        (file, node)
        for file in tree.root.children("file")
        for node in file.descendants()
        if node.name in ("trans-unit", "unit")
    )
    # The importer's rules work on its own elements, which come in the same order.
    elements = read_elements(tree.document.path, "xliff", ["trans-unit", "unit"])
    placed = (each for each in elements if next(each.iterancestors("{*}file"), None) is not None)
    return [
        TransUnit(
            tree,
            file,
            node,
            xliff_units.unit_context(element),
            xliff_units.original_data(element),
            list((_segments_2 if node.name == "unit" else _segments_1)(node, element))
            if xliff_units.translatable(element)
            else [],
        )
        for (file, node), element in zip(nodes, placed, strict=True)
    ]


def marked_segments(node: Node | None) -> dict[str, Node]:
    marks = node.descendants() if node else ()
    return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}


def _segments_1(unit: Node, element: Element) -> Iterator[Segment]:
    source, target = unit.child("source"), unit.child("target")
    status = _status(target.get("state") if target else "")
    drafts = xliff_units.draft_segments(element)
    if status == "approved" and xliff_units.is_draft(element):
        status = "draft"
    sources, targets = marked_segments(unit.child("seg-source")), marked_segments(target)
    definitions = unit.child("seg-defs")
    holders = {
        holder.get("id").replace(" ", "_x0020_"): holder
        for holder in (definitions.children("seg") if definitions else ())
    }
    if sources and (targets or status == "open" or is_empty(target)):
        for mid, mark in sources.items():
            holder = holders.get(mid)
            is_copy = holder and holder.get("origin") == "source" and not holder.get("conf")
            own = "draft" if mid in drafts else status
            own = "open" if is_copy or is_empty(targets.get(mid)) else own
            yield Segment(mark, targets.get(mid), own, _is_locked(unit, holder), holder)
    elif source:
        status = "open" if is_empty(target) else "draft" if drafts else status
        yield Segment(source, target, status, _is_locked(unit, target))


def _segments_2(unit: Node, _element: Element) -> Iterator[Segment]:
    for segment in unit.children("segment"):
        source, target = segment.child("source"), segment.child("target")
        status = "open" if is_empty(target) else _status(segment.get("state"))
        if status == "open" and segment.get("subState") == SUGGESTION and not is_empty(target):
            status = "draft"
        if source:
            yield Segment(source, target, status, _is_locked(unit, segment), segment)


def _status(state: str) -> Status:
    reason = xliff_units.unfinished(state)
    return "approved" if reason is None else "open" if reason == "untranslated" else "draft"


def _is_locked(*nodes: Node | None) -> bool:
    """Each tool has a `locked` attribute in a namespace of its own."""
    return any(
        name.rpartition(":")[2] == "locked" and value.lower() in ("true", "yes", "1", "locked")
        for node in nodes
        if node
        for name, value in node.attributes.items()
    )
