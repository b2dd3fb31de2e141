"""The edits that put translations into an XLIFF unit and set their states."""

from collections.abc import Iterator, Mapping

from omoide.formats.catalogs.catalog import Fill
from omoide.formats.io.text_file import TextEdit, splice
from omoide.formats.xliff.segments import SUGGESTION, TransUnit, XliffSegment
from omoide.formats.xml.tree import Node, Tree, with_attributes

Attributes = Mapping[str, str | None]

# Each by whether the text is approved.
_STATES_1: dict[bool, Attributes] = {
    True: {"state": "translated", "state-qualifier": None},
    False: {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"},
}
_STATES_2: dict[bool, Attributes] = {
    True: {"state": "translated", "subState": None},
    False: {"state": "initial", "subState": SUGGESTION},
}
_TRADOS_STATES: dict[bool, Attributes] = {
    True: {"conf": "Translated", "origin": "tm", "origin-system": "omoide", "percent": "100"},
    False: {"conf": "Draft", "origin": "mt", "origin-system": "omoide", "percent": None},
}


def target_edits(unit: TransUnit, fills: Mapping[XliffSegment, Fill]) -> Iterator[TextEdit]:
    """Yield the edits for a unit's fills, whose texts are already XML."""
    tree = unit.tree
    for segment, fill in fills.items():
        if segment.holder:
            states = _STATES_2 if unit.node.name == "unit" else _TRADOS_STATES
            yield tree.retagged(segment.holder, states[fill.approved])
        if unit.node.name == "unit":
            yield _target(tree, segment.source, segment.target, fill.text, {})
    if fills and unit.node.name == "trans-unit":
        yield from _edits_1(unit, fills)


def _edits_1(unit: TransUnit, fills: Mapping[XliffSegment, Fill]) -> Iterator[TextEdit]:
    tree, segments = unit.tree, unit.segments
    target, segmented = unit.node.child("target"), unit.node.child("seg-source")
    # One state covers all the segments, so the least finished decides it.
    approved = all(
        fills[each].approved if each in fills else each.status == "approved" or each.locked
        for each in segments
    )
    states = {} if all(each.holder for each in fills) else _STATES_1[approved]
    if not approved and unit.node.get("approved") == "yes":
        yield tree.retagged(unit.node, {"approved": "no"})

    def content(segment: XliffSegment) -> str:
        if segment in fills:
            return fills[segment].text
        stays = segment.status != "open" or segment.locked or not states
        return tree.inner(segment.target) if segment.target and stays else ""

    if segments[0].source.name == "source":
        yield _target(tree, segmented or segments[0].source, target, content(segments[0]), states)
        return
    assert segmented
    # The target keeps what it has between its segments, unless it lacks some of them.
    frame = target if target and all(each.target for each in segments) else segmented
    places = ((each, each.target if frame is target else each.source) for each in segments)
    edits = [
        tree.refilled(mark, content(each))
        for each, mark in places
        if mark and content(each) != tree.inner(mark)
    ]
    inner = splice(tree.document.text, edits, frame.opened, frame.closing)
    yield _target(tree, segmented, target, inner, states)


def _target(
    tree: Tree, source: Node, target: Node | None, content: str, states: Attributes
) -> TextEdit:
    if target:
        return tree.refilled(target, content, states)
    name = source.tag.removesuffix(source.name) + "target"
    tag = with_attributes(f"<{name}>", {"xml:space": source.get("xml:space") or None, **states})
    return TextEdit(source.end, source.end, f"{tree.lead(source)}{tag}{content}</{name}>")
