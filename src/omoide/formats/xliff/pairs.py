"""Importing XLIFF 1.1 to 2.1, with the dialects of Trados, memoQ and Phrase, and exporting 1.2."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from lxml import etree

from omoide.core.entries import Entry, Languages, Pair, Sides, Skipped
from omoide.formats.bilingual.inline_codes import number_codes
from omoide.formats.bilingual.multilingual import (
    LanguageCodes,
    LanguageSurvey,
    required_languages,
    select,
)
from omoide.formats.xliff import units as xliff_units
from omoide.formats.xml.stream import (
    XML_LANG,
    Element,
    legal_text,
    line_of,
    local_name,
    read_elements,
)
from omoide.text.languages import base, recognise

_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


class _SegmentElements(NamedTuple):
    source: Element | None
    target: Element | None
    fault: str | None  # why it is skipped, whatever its text


def declared_languages(path: Path, source: str | None, target: str | None) -> Sides:
    survey = LanguageSurvey.of(path, map(_codes, _units(path)), source, target)
    if complete := [codes for codes in survey.combinations if all(map(recognise, codes))]:
        return LanguageSurvey(path, complete).languages(source, target, recognise(complete[0][0]))
    for codes in survey.combinations:
        if order := _possible_order(codes, (source, target)):
            return recognise(codes[order[0]]), recognise(codes[order[1]])
    if survey.combinations:
        raise survey.lacks(source, target)
    return None, None


def read_pairs(path: Path, languages: Languages | None) -> Iterator[Pair | Skipped]:
    declared = declared_languages(path, *(languages or (None, None)))
    source, target = wanted = languages or declared
    budget = xliff_units.code_budget(path)
    for unit in _units(path):
        codes = _codes(unit)
        if source and target and all(map(recognise, codes)):
            order = select(codes, Languages(source, target), declared)
        else:
            order = _possible_order(codes, wanted) or Skipped("missing language")
        if isinstance(order, Skipped):
            yield order
        else:
            yield from _pairs(unit, order, xliff_units.original_data(unit, budget))


def _units(path: Path) -> Iterator[Element]:
    return read_elements(path, "xliff", ["trans-unit", "unit"])


def _codes(unit: Element) -> LanguageCodes:
    if local_name(unit) == "unit":
        root = unit.getroottree().getroot()
        return root.get("srcLang", ""), root.get("trgLang", "")
    file = next(unit.iterancestors("{*}file"), unit)
    return _code(file, unit, "source"), _code(file, unit, "target")


def _code(file: Element, unit: Element, side: str) -> str:
    text = unit.find(f"{{*}}{side}")
    return ("" if text is None else text.get(XML_LANG)) or file.get(f"{side}-language", "")


def _possible_order(codes: LanguageCodes, wanted: Sides) -> tuple[int, int] | None:
    """Return the direction in which to read a unit that leaves a language unnamed, if any fits."""
    for order in ((0, 1), (1, 0)):
        tags = (recognise(codes[position]) for position in order)
        if all(base(a) == base(b) for a, b in zip(tags, wanted, strict=True) if a and b):
            return order
    return None


def _pairs(unit: Element, order: tuple[int, int], data: dict[str, str]) -> Iterator[Pair | Skipped]:
    translatable = xliff_units.translatable(unit)
    context = xliff_units.unit_context(unit)
    segments = _segments_2(unit) if local_name(unit) == "unit" else _segments_1(unit)
    for source, target, fault in segments:
        if not translatable:
            yield Skipped("not translatable")
        elif source is None or target is None:
            yield Skipped("untranslated")
        elif fault:
            yield Skipped(fault)
        else:
            sides = [list(xliff_units.inline_parts(side, data)) for side in (source, target)]
            texts = number_codes(sides[order[0]], sides[order[1]])
            yield Pair(*texts, context=context, name=unit.get("id") or None, line=line_of(unit))


def _segments_1(unit: Element) -> Iterator[_SegmentElements]:
    target = unit.find("{*}target")
    state, qualifier = (
        None if target is None else target.get(name) for name in ("state", "state-qualifier")
    )
    fault = xliff_units.unfinished(state, qualifier, unit.get("approved"))
    if xliff_units.is_draft(unit):
        fault = fault or "draft"
    sources = xliff_units.marked_segments(unit.find("{*}seg-source"))
    targets = xliff_units.marked_segments(target)
    drafts = xliff_units.draft_segments(unit)
    if not (sources and targets):
        yield _SegmentElements(unit.find("{*}source"), target, "draft" if drafts else fault)
        return
    for mid, source in sources.items():
        yield _SegmentElements(source, targets.get(mid), "draft" if mid in drafts else fault)


def _segments_2(unit: Element) -> Iterator[_SegmentElements]:
    for segment in unit.iterchildren("{*}segment"):
        fault = xliff_units.unfinished(segment.get("state"), segment.get("subState"))
        yield _SegmentElements(segment.find("{*}source"), segment.find("{*}target"), fault)


def write_entries(stream: BinaryIO, entries: Iterable[Entry], sides: Sides) -> int:
    """Write XLIFF 1.2, the version that every tool reads."""
    source, target = required_languages("An XLIFF file", sides)
    stream.write(
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'
        '<file original="omoide" datatype="plaintext" '
        f'source-language="{source}" target-language="{target}">\n<body>\n'.encode()
    )
    ids: set[str] = set()
    # A unit has no date, so only its place can tell a correction from what it corrects.
    for entry in sorted(entries, key=lambda entry: entry.time):
        unit_id = legal_text(entry.name or "") or str(entry.id)
        while unit_id in ids:
            unit_id += f"-{entry.id}"
        ids.add(unit_id)
        stream.write(etree.tostring(_unit(entry, unit_id), encoding="utf-8") + b"\n")
    stream.write(b"</body>\n</file>\n</xliff>\n")
    return len(ids)


def _unit(entry: Entry, unit_id: str) -> Element:
    unit = etree.Element("trans-unit", {"id": unit_id, "approved": "yes", _XML_SPACE: "preserve"})
    if entry.context:
        unit.set("resname", legal_text(entry.context))
    etree.SubElement(unit, "source").text = legal_text(entry.source)
    etree.SubElement(unit, "target", state="translated").text = legal_text(entry.target)
    return unit
