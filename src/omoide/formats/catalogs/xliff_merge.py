"""Merging an XLIFF template into an earlier translation, so that none of its work is lost.

The template gives the file and the order of its units. An earlier unit with the same source takes
its unit's place. One whose source was reworded leaves its translation behind as an alternative, and
one that the template lacks goes to the end of its <file>. Notes are kept in every case.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from xml.sax.saxutils import escape

from omoide.core.errors import InputError
from omoide.formats.catalogs.document import Edit, splice
from omoide.formats.catalogs.xliff_segments import TransUnit, file_name, is_version_2
from omoide.formats.catalogs.xliff_text import is_empty, read_sentence
from omoide.formats.catalogs.xml_tree import START_TAG, Node, Tree, entities_in, with_attributes
from omoide.formats.lock.records import Previous


@dataclass
class Merge:
    """Each mapping goes by the template's unit."""

    bases: dict[TransUnit, TransUnit] = field(default_factory=dict)  # earlier units in their place
    insertions: dict[TransUnit, Edit] = field(default_factory=dict)  # into whichever is written
    previous: dict[TransUnit, Previous] = field(default_factory=dict)  # for reworded sources
    edits: list[Edit] = field(default_factory=list)  # of the template, outside its units
    namespaces: dict[str, str] = field(default_factory=dict)  # that its root must declare


def merge(tree: Tree, units: Sequence[TransUnit], old: Tree, earlier: Sequence[TransUnit]) -> Merge:
    merged = Merge()
    twins = _twins(units, earlier)
    for own, twin in twins.items():
        is_same = _text(own, "source") == _text(twin, "source")
        base, other = own, twin
        if is_same and _progress(twin) and _progress(twin) >= _progress(own):
            base, other = twin, own
            merged.bases[own] = twin
        notes = _lacking_notes(base.node, other.node, other.tree)
        if base is own and _progress(twin) and _text(twin, "target") != _text(own, "target"):
            notes.append(_as_alternative(twin))
            if not is_same and _progress(twin) == 2:
                merged.previous[own] = Previous(_text(twin, "source"), _text(twin, "target"))
        if notes:
            merged.insertions[own] = _insertion(base.tree, base.node, notes)
    taken = set(twins.values())
    left = [u for u in earlier if u not in taken and (_progress(u) or _notes(u.node))]
    merged.edits = [*_outer_notes(tree, old), *_appended(tree, units, left)]
    moved = [old.markup(unit.node) for unit in merged.bases.values()]
    moved += [edit.text for edit in (*merged.insertions.values(), *merged.edits)]
    merged.namespaces = _required_namespaces(tree, old, "".join(moved))
    return merged


def _twins(units: Sequence[TransUnit], earlier: Sequence[TransUnit]) -> dict[TransUnit, TransUnit]:
    """The earlier unit of each. Ids may be positions or hashes, so an equal source comes first."""
    sources = {unit: _text(unit, "source") for unit in (*units, *earlier)}
    has_one_file = all(len({unit.file for unit in each}) <= 1 for each in (units, earlier))

    def file(unit: TransUnit) -> str:
        return "" if has_one_file else file_name(unit.file)

    identities: list[Callable[[TransUnit], object]] = [
        lambda unit: (file(unit), unit.node.get("id"), sources[unit]),
        lambda unit: (file(unit), unit.context, sources[unit]),
        lambda unit: (unit.node.get("id"), sources[unit]),
        lambda unit: (file(unit), unit.node.get("resname") or unit.node.get("name") or unit),
        lambda unit: (file(unit), unit.node.get("id")),
    ]
    twins: dict[TransUnit, TransUnit] = {}
    for identity in identities:
        taken = set(twins.values())
        waiting: dict[object, deque[TransUnit]] = defaultdict(deque)
        for unit in (unit for unit in earlier if unit not in taken):
            waiting[identity(unit)].append(unit)
        for unit in units:
            if unit not in twins and (found := waiting[identity(unit)]):
                twins[unit] = found.popleft()
    return twins


def _sides(unit: TransUnit, side: str) -> list[Node]:
    holders = unit.node.children("segment", "ignorable") or [unit.node]
    return [node for holder in holders for node in holder.children(side)]


def _text(unit: TransUnit, side: str) -> str:
    return "".join(read_sentence(unit.tree, node, unit.data).text for node in _sides(unit, side))


def _progress(unit: TransUnit) -> int:
    """0 if it is untranslated, 1 if it is a draft, and 2 if any of it is approved."""
    if not unit.segments:
        return int(not all(map(is_empty, _sides(unit, "target"))))
    return max(("open", "draft", "approved").index(each.status) for each in unit.segments)


def _notes(node: Node) -> list[Node]:
    return (node.child("notes") or node.child("header") or node).children("note", "alt-trans")


def _lacking_notes(node: Node, other: Node, others_tree: Tree) -> list[str]:
    known = {tuple(note.text().split()) for note in _notes(node)}
    return [others_tree.markup(n) for n in _notes(other) if tuple(n.text().split()) not in known]


def _as_alternative(unit: TransUnit) -> str:
    prefix = unit.node.tag.removesuffix(unit.node.name)
    if unit.node.name == "unit":
        text = escape(f"{_text(unit, 'source')} → {_text(unit, 'target')}")
        return f'<{prefix}note category="omoide:previous">{text}</{prefix}note>'
    sides = "".join(map(unit.tree.markup, (*_sides(unit, "source"), *_sides(unit, "target"))))
    return f'<{prefix}alt-trans alttranstype="previous-version">{sides}</{prefix}alt-trans>'


def _insertion(tree: Tree, node: Node, notes: Sequence[str]) -> Edit:
    """Adds notes to a unit, group or file, at a place where the schema allows them."""
    prefix = node.tag.removesuffix(node.name)
    wrapper = "notes" if is_version_2(tree) else "header" if node.name == "file" else None
    holder = node.child(wrapper) if wrapper else node
    if holder and wrapper and holder.self_closing:
        return tree.refilled(holder, "".join(notes))
    before = (
        holder.children("source", "seg-source", "target", "note", "alt-trans") if holder else []
    )
    if before:
        return Edit(
            before[-1].end, before[-1].end, "".join(tree.lead(before[-1]) + n for n in notes)
        )
    text = "".join(notes) if holder else f"<{prefix}{wrapper}>{''.join(notes)}</{prefix}{wrapper}>"
    content = ("originalData", "segment", "ignorable", "unit", "trans-unit", "group", "body")
    if after := (holder or node).children(*content):
        return Edit(after[0].start, after[0].start, text + tree.lead(after[0]))
    return _at_end(tree, holder or node, text)


def _at_end(tree: Tree, node: Node, text: str) -> Edit:
    if node.self_closing:
        return tree.refilled(node, text)
    place = max((child.end for child in node.children()), default=node.opened)
    return Edit(place, place, text)


def _outer_notes(tree: Tree, old: Tree) -> Iterator[Edit]:
    """Carries over the notes of files and groups."""

    def holders(of: Tree) -> dict[tuple[str, str], Node]:
        found = {}
        for file in of.root.children("file"):
            name = file_name(file) if has_several else ""
            groups = (node for node in file.descendants() if node.name == "group")
            found[name, ""] = file
            found |= {(name, key): g for g in groups if (key := g.get("id") or g.get("resname"))}
        return found

    has_several = len(tree.root.children("file")) > 1
    earlier = holders(old)
    for name, node in holders(tree).items():
        if name in earlier and (notes := _lacking_notes(node, earlier[name], old)):
            yield _insertion(tree, node, notes)


def _appended(tree: Tree, units: Sequence[TransUnit], left: Sequence[TransUnit]) -> Iterator[Edit]:
    """Puts the units that the template lacks at the end of their file, or of the last one."""
    files = {file_name(file): file for file in tree.root.children("file")}
    ids = {(unit.file, unit.node.get("id")) for unit in units}
    texts: dict[Node, list[str]] = defaultdict(list)
    for unit in left:
        if not files:
            raise _unmergeable(tree, unit.tree, "has no <file>")
        file, id = files.get(file_name(unit.file)) or [*files.values()][-1], unit.node.get("id")
        while (file, id) in ids:
            id += "-old"
        ids.add((file, id))
        texts[file].append(unit.tree.lead(unit.node) + with_id(unit, id, ()))
    for file, markup in texts.items():
        yield _at_end(tree, file.child("body") or file, "".join(markup))


def with_id(unit: TransUnit, id: str, edits: Sequence[Edit]) -> str:
    """A unit's markup after some edits, under another id."""
    text = splice(unit.tree.document.text, edits, unit.node.start, unit.node.end)
    if id == unit.node.get("id"):
        return text
    return START_TAG.sub(lambda tag: with_attributes(tag[0], {"id": id}), text, count=1)


def _required_namespaces(tree: Tree, old: Tree, moved: str) -> dict[str, str]:
    """The declarations that markup from the earlier file relies on, and the template lacks."""
    if moved and is_version_2(tree) != is_version_2(old):
        raise _unmergeable(tree, old, "has another version of XLIFF")
    if undeclared := entities_in(moved) - tree.entities:
        raise _unmergeable(tree, old, f"does not declare the entity &{min(undeclared)};")
    used = {f"xmlns:{prefix}" for prefix in re.findall(r"[<\s]([\w.-]++):", moved)}
    return {
        name: uri
        for node in (old.root, *old.root.descendants())
        for name, uri in node.attributes.items()
        if name in used and name not in tree.root.attributes
    }


def _unmergeable(tree: Tree, old: Tree, cause: str) -> InputError:
    return InputError(
        f"The work in {old.document.path} would be lost, since {tree.document.path} {cause}; "
        "write to a new file, and pass the old one as --memory."
    )
