"""The units of an XLIFF file that is being filled, with the status of each segment."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from omoide.core.errors import InputError
from omoide.formats.xliff import units as xliff_units
from omoide.formats.xliff.text import is_empty
from omoide.formats.xml.stream import Element, local_name, read_elements
from omoide.formats.xml.tree import Node, Tree

# XLIFF 2.0 has no state for review, so this tells machine output from an untranslated copy.
SUGGESTION = "omoide:mt-suggestion"

_UNITS = "trans-unit", "unit"
_COPY_MARKS = re.compile(r"(?:_|\[\w+\]|%%|@@)*")  # which tools put beside a copy of the source

Status = Literal["open", "draft", "approved"]


@dataclass(frozen=True, slots=True, eq=False)
class XliffSegment:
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
    segments: list[XliffSegment]


def read_units(tree: Tree) -> list[TransUnit]:
    path = tree.document.path
    nodes = [(file, node) for file in tree.root.children("file") for node in _units(file)]
    if inner := next((inner for _, node in nodes for inner in _units(node)), None):
        raise InputError(
            f"{path} has a unit within another at line {tree.line(inner)}; move it out."
        )
    # The importer's rules work on its own elements, which come in the same order.
    placed = filter(_is_in_file, read_elements(path, "xliff", _UNITS))
    budget = xliff_units.code_budget(path)
    units = [
        TransUnit(
            tree,
            file,
            node,
            xliff_units.unit_context(element),
            xliff_units.original_data(element, budget),
            list((_segments_2 if node.name == "unit" else _segments_1)(node, element))
            if xliff_units.translatable(element)
            else [],
        )
        for (file, node), element in zip(nodes, placed, strict=True)
    ]
    templates = set(filter(is_template, tree.root.children("file")))
    return [_opened(unit) if unit.file in templates else unit for unit in units]


def is_template(file: Node) -> bool:
    """Xcode exports its source language as a translation into itself: no targets, or copies."""
    language = file.get("source-language")
    if not language or language != file.get("target-language"):
        return False
    sides = ((unit.child("source"), unit.child("target")) for unit in _units(file))
    return all(
        is_empty(target) or (source and target and source.text() == target.text())
        for source, target in sides
    )


def _opened(unit: TransUnit) -> TransUnit:
    return replace(unit, segments=[replace(each, status="open") for each in unit.segments])


def is_version_2(tree: Tree) -> bool:
    return tree.root.get("version").startswith("2")


def file_name(file: Node) -> str:
    return file.get("original") or file.get("id")


def _units(parent: Node) -> Iterator[Node]:
    return (node for node in parent.descendants() if node.name in _UNITS)


def _is_in_file(unit: Element) -> bool:
    return [local_name(each) for each in unit.iterancestors()][-2:-1] == ["file"]


def marked_segments(node: Node | None) -> dict[str, Node]:
    """Find the `<mrk mtype="seg">` elements by `mid`. One within a segment is part of its text."""
    marks: dict[str, Node] = {}
    for child in node.children() if node else ():
        marks |= (
            {child.get("mid"): child} if child.get("mtype") == "seg" else marked_segments(child)
        )
    return marks


def _segments_1(unit: Node, element: Element) -> Iterator[XliffSegment]:
    source, target = unit.child("source"), unit.child("target")
    status: Status = "open"
    if target:
        status = _status(target.get("state"), target.get("state-qualifier"), unit.get("approved"))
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
            own = "draft" if mid in drafts else _unless_written(status, mark, targets.get(mid))
            own = "open" if is_copy or is_empty(targets.get(mid)) else own
            yield XliffSegment(mark, targets.get(mid), own, _is_locked(unit, holder), holder)
    elif source:
        status = "open" if is_empty(target) else "draft" if drafts else status
        status = _unless_written(status, source, target)
        yield XliffSegment(source, target, status, _is_locked(unit, target))


def _segments_2(unit: Node, _element: Element) -> Iterator[XliffSegment]:
    for segment in unit.children("segment"):
        source, target = segment.child("source"), segment.child("target")
        status = _status(segment.get("state"), segment.get("subState"))
        status = "open" if is_empty(target) else status
        if status == "open" and segment.get("subState") == SUGGESTION and not is_empty(target):
            status = "draft"
        if source:
            status = _unless_written(status, source, target)
            yield XliffSegment(source, target, status, _is_locked(unit, segment), segment)


def _status(state: str, qualifier: str, approved: str = "") -> Status:
    reason = xliff_units.unfinished(state, qualifier, approved)
    return "approved" if reason is None else "open" if reason == "untranslated" else "draft"


def _unless_written(status: Status, source: Node, target: Node | None) -> Status:
    """Count an open target as a draft if a person typed over it without changing its state."""
    if status != "open" or target is None or is_empty(target):
        return status
    copied, text = ("".join(node.text().split()) for node in (source, target))
    is_copy = copied in text and _COPY_MARKS.fullmatch(text.replace(copied, "", 1))
    return "open" if is_copy else "draft"


def _is_locked(*nodes: Node | None) -> bool:
    """Look for `locked` in any namespace, since each tool uses its own."""
    return any(
        name.rpartition(":")[2] == "locked" and value.lower() in ("true", "yes", "1", "locked")
        for node in nodes
        if node
        for name, value in node.attributes.items()
    )
