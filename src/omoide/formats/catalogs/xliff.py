"""XLIFF 1.2 and 2.0, and Trados's SDLXLIFF."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from omoide.core.entries import Pair, Sides
from omoide.core.errors import InputError, LanguageError
from omoide.core.results import Request
from omoide.formats.catalogs.catalog import Fill, Fills, Form, Unit, UnwritableError
from omoide.formats.catalogs.document import Edit, splice
from omoide.formats.catalogs.inline import Sentence
from omoide.formats.catalogs.xliff_segments import Segment, TransUnit, read_units
from omoide.formats.catalogs.xliff_targets import target_edits
from omoide.formats.catalogs.xliff_text import read_sentence, write_sentence
from omoide.formats.catalogs.xml_tree import Entity, Node, Tree
from omoide.text.languages import compatible, recognise


class XliffCatalog:
    def __init__(self, path: Path, earlier: Path | None) -> None:
        self._tree = Tree(path, "xliff")
        self._earlier = Tree(earlier, "xliff") if earlier else None
        self._own = read_units(self._tree)
        self._open: dict[Segment, tuple[Unit, Sentence]] = {}
        self._carried: dict[TransUnit, TransUnit] = {}  # by the unit whose place each takes
        if self._earlier:
            self._carry(self._earlier)

    def languages(self) -> tuple[Sides, Sides]:
        return _languages(self._tree), _languages(self._earlier) if self._earlier else (None, None)

    def pairs(self) -> Iterator[Pair]:
        for unit in (*self._own, *self._carried.values()):
            for segment in unit.segments:
                if segment.status == "approved" and segment.target:
                    source = read_sentence(unit.tree, segment.source, unit.data)
                    target = read_sentence(unit.tree, segment.target, unit.data, source)
                    yield Pair(source.text, target.text, unit.context, unit.node.get("id") or None)

    def units(self, language: str) -> Sequence[Unit]:
        self._language = language
        for own in self._own:
            unit = self._carried.get(own, own)
            for segment in unit.segments:
                sentence = read_sentence(unit.tree, segment.source, unit.data)
                if segment.status == "open" and not segment.locked and sentence.text.strip():
                    request = Request(sentence.text, unit.context)
                    form = Form(request, check=partial(_written, segment, sentence))
                    line, key = self._tree.line(own.node), own.node.get("id") or None
                    self._open[segment] = Unit((form,), line, key), sentence
        return [unit for unit, _ in self._open.values()]

    def render(self, fills: Fills) -> bytes:
        written = {
            segment: Fill({"": _written(segment, sentence, fills[unit].text)}, fills[unit].approved)
            for segment, (unit, sentence) in self._open.items()
            if unit in fills
        }
        edits: list[Edit] = []
        for own in self._own:
            unit = self._carried.get(own, own)
            changes = target_edits(unit, {s: written[s] for s in unit.segments if s in written})
            if unit is not own:
                text = splice(unit.tree.document.text, changes, unit.node.start, unit.node.end)
                text = re.sub(r"\r?\n", self._tree.document.newline, text)
                changes = iter([Edit(own.node.start, own.node.end, text)])
            edits += changes
        for node, _, target in _declarations(self._tree) if edits else ():
            if not node.get(target):
                edits.append(self._tree.retagged(node, {target: self._language}))
        return self._tree.document.edited(edits)

    def _carry(self, earlier: Tree) -> None:
        by_file = len(self._tree.root.children("file")) > 1

        def identity(unit: TransUnit) -> tuple[object, ...]:
            file = (unit.file.get("original") or unit.file.get("id")) if by_file else ""
            holders = unit.node.children("segment", "ignorable") or [unit.node]
            sources = (source for holder in holders for source in holder.children("source"))
            text = "".join(read_sentence(unit.tree, each, unit.data).text for each in sources)
            return unit.node.name, file, unit.node.get("id"), text

        places: dict[object, deque[TransUnit]] = defaultdict(deque)
        for own in self._own:
            places[identity(own)].append(own)
        for unit in read_units(earlier):
            twins = places[identity(unit)]
            own = twins.popleft() if twins else unit
            if all(segment.status != "approved" for segment in unit.segments):
                continue
            if own is unit or not _is_movable(unit, own):
                raise InputError(
                    f"The approved unit {unit.node.get('id')!r} at line {earlier.line(unit.node)} "
                    f"of {earlier.document.path} has no equal in {self._tree.document.path} and "
                    "would be lost; write to a new file, and pass the old one as --memory."
                )
            self._carried[own] = unit


def _written(segment: Segment, sentence: Sentence, translation: str) -> str:
    if any(node.get("xid").startswith("lockTU") for node in segment.source.descendants()):
        raise UnwritableError("The segment has locked content, which only Trados can copy.")
    return write_sentence(sentence, translation)


def _is_movable(unit: TransUnit, place: TransUnit) -> bool:
    """Whether the other file declares the namespaces and entities that a unit relies on."""
    nodes = [unit.node, *unit.node.descendants()]
    names = {name for node in nodes for name in (node.tag, *node.attributes)}
    declared = {*names, *place.tree.root.attributes, *place.file.attributes}
    prefixes = {name.partition(":")[0] for name in names if ":" in name} - {"xml", "xmlns"}
    entities = {part.name for node in nodes for part in node.content if isinstance(part, Entity)}
    return entities <= place.tree.entities and all(f"xmlns:{p}" in declared for p in prefixes)


def _declarations(tree: Tree) -> list[tuple[Node, str, str]]:
    """The elements that name the languages, each with its two attributes."""
    if tree.root.get("version").startswith("2"):
        return [(tree.root, "srcLang", "trgLang")]
    return [(file, "source-language", "target-language") for file in tree.root.children("file")]


def _languages(tree: Tree) -> Sides:
    def only(codes: set[str]) -> str | None:
        tags = sorted(filter(None, map(recognise, codes)), key=lambda tag: (-len(tag), tag))
        if rival := next((tag for tag in tags if not compatible(tag, tags[0])), None):
            raise LanguageError(
                f"{tree.document.path} holds files in both {tags[0]} and {rival}; "
                "export each language pair on its own."
            )
        return tags[0] if tags else None

    declared = _declarations(tree)
    return (
        only({node.get(source) for node, source, _ in declared}),
        only({node.get(target) for node, _, target in declared}),
    )
