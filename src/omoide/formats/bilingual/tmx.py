"""TMX 1.1 to 1.4b, the exchange format of translation memories."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

from lxml import etree

from omoide.core.entries import Entry, Languages, Pair, Sides, Skipped
from omoide.core.errors import InputError
from omoide.formats.bilingual.inline_codes import StandaloneCode, number_codes
from omoide.formats.bilingual.multilingual import LanguageSurvey, required_languages, select
from omoide.formats.io.times import parse_time
from omoide.formats.xml.stream import (
    XML_LANG,
    Element,
    language_codes,
    legal_text,
    line_of,
    local_name,
    read_elements,
)
from omoide.text.languages import recognise

# Case matters: Trados fills "x-Context" with hashes of the neighbouring segments.
_CONTEXT = "x-context"
_EXACT_TIME = "x-omoide-time"  # since changedate cannot order two changes within a second
_STANDALONE_CODES = {"ph", "ut", "x"}


def declared_languages(path: Path, source: str | None, target: str | None) -> Sides:
    header = next(read_elements(path, "tmx", ["header", "tu"]), None)
    original = None if header is None else recognise(header.get("srclang", ""))
    units = (language_codes(unit.findall("{*}tuv")) for unit in read_elements(path, "tmx", ["tu"]))
    survey = LanguageSurvey.of(path, units, source, target)
    return survey.languages(source, target, original) if survey.combinations else (None, None)


def read_pairs(path: Path, languages: Languages | None) -> Iterator[Pair | Skipped]:
    source, target = declared_languages(path, *(languages or (None, None)))
    if source is None or target is None:
        return  # There are no units.
    wanted = languages or Languages(source, target)
    header = next(read_elements(path, "tmx", ["header", "tu"]), None)
    is_exported = header is not None and header.get("creationtool") == "omoide"
    for unit in read_elements(path, "tmx", ["tu"]):
        variants = unit.findall("{*}tuv")
        positions = select(language_codes(variants), wanted, (source, target))
        if isinstance(positions, Skipped):
            yield positions
        else:
            yield _pair(path, unit, variants[positions[0]], variants[positions[1]], is_exported)


def _pair(path: Path, unit: Element, source: Element, target: Element, is_exported: bool) -> Pair:
    return Pair(
        *number_codes(_segment(path, source), _segment(path, target)),
        context=_property(_CONTEXT, unit, source, target),
        name=unit.get("tuid") or None,
        time=_time(unit, source, target),
        line=line_of(unit),
        is_exported=is_exported,
    )


def _segment(path: Path, variant: Element) -> list[str | StandaloneCode]:
    segments = list(variant.iterchildren("{*}seg"))
    if len(segments) > 1:
        raise InputError(
            f"{path} has several <seg> in one <tuv> at line {line_of(variant)}; "
            "give each its own unit."
        )
    return list(_parts(segments[0])) if segments else []


def _parts(element: Element) -> Iterator[str | StandaloneCode]:
    """Yield a segment's text, with the native text of codes, and the codes that have no text."""
    yield element.text or ""
    for child in element:
        if local_name(child) in _STANDALONE_CODES and not child.text and len(child) == 0:
            yield StandaloneCode(child.get("x") or child.get("id"))
        else:
            yield from _parts(child)
        yield child.tail or ""


def _property(name: str, *elements: Element) -> str | None:
    for element in elements:
        for prop in element.iterchildren("{*}prop"):
            if prop.get("type") == name and prop.text:
                return prop.text
    return None


def _time(*elements: Element) -> datetime | None:
    for attribute in ("changedate", "creationdate"):
        dates = [date for element in elements if (date := element.get(attribute))]
        if times := [time for date in dates if (time := parse_time(date))]:
            exact = parse_time(_property(_EXACT_TIME, elements[0]) or "")
            # A tool that edits the unit renews its changedate alone.
            return exact if exact and exact.replace(microsecond=0) == max(times) else max(times)
    return None


def write_entries(stream: BinaryIO, entries: Iterable[Entry], sides: Sides) -> int:
    languages = required_languages("A TMX", sides)
    header = {
        "creationtool": "omoide",
        "creationtoolversion": version("omoide"),
        "segtype": "sentence",
        "o-tmf": "omoide",
        "adminlang": "en",
        "srclang": languages.source,
        "datatype": "plaintext",
    }
    stream.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n')
    stream.write(etree.tostring(etree.Element("header", header)) + b"\n<body>\n")
    count = 0
    for entry in entries:
        stream.write(etree.tostring(_unit(entry, languages), encoding="utf-8", pretty_print=True))
        count += 1
    stream.write(b"</body>\n</tmx>\n")
    return count


def _unit(entry: Entry, languages: Languages) -> Element:
    unit = etree.Element("tu")
    if entry.name:
        unit.set("tuid", legal_text(entry.name))
    time = entry.time.astimezone(UTC)
    unit.set("changedate", f"{time.year:04}{time:%m%dT%H%M%SZ}")
    if entry.context:
        etree.SubElement(unit, "prop", type=_CONTEXT).text = legal_text(entry.context)
    if time.microsecond:
        etree.SubElement(unit, "prop", type=_EXACT_TIME).text = time.isoformat()
    for language, text in zip(languages, (entry.source, entry.target), strict=True):
        variant = etree.SubElement(unit, "tuv", {XML_LANG: language})
        etree.SubElement(variant, "seg").text = legal_text(text)
    return unit
