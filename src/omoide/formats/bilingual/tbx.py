"""TBX termbases, in the `martif` form and the form of 2019."""

import re
from collections.abc import Iterator
from pathlib import Path

from omoide.core.entries import Languages, Pair, Sides, Skipped
from omoide.formats.bilingual.multilingual import LanguageSurvey, select
from omoide.formats.bilingual.statuses import unusable
from omoide.formats.xml.stream import (
    XML_LANG,
    Element,
    language_codes,
    line_of,
    local_name,
    read_elements,
)
from omoide.text.languages import recognise

_STATUS_FIELD = re.compile("status|normativeAuthorization|usage$", re.IGNORECASE)


def declared_languages(path: Path, source: str | None, target: str | None) -> Sides:
    first = next(_concepts(path), None)
    if first is None:
        return None, None
    original = recognise(first.getroottree().getroot().get(XML_LANG, ""))
    units = (language_codes(_sections(concept)) for concept in _concepts(path))
    return LanguageSurvey.of(path, units, source, target).languages(source, target, original)


def read_pairs(path: Path, languages: Languages | None) -> Iterator[Pair | Skipped]:
    source, target = declared = declared_languages(path, *(languages or (None, None)))
    if source is None or target is None:
        return  # There are no concepts.
    for concept in _concepts(path):
        sections = _sections(concept)
        positions = select(
            language_codes(sections), languages or Languages(source, target), declared
        )
        if isinstance(positions, Skipped):
            yield positions
            continue
        term, translation = (_best_term(sections[position]) for position in positions)
        if term is None or translation is None:
            yield Skipped("deprecated")
        else:
            yield Pair(term, translation, name=concept.get("id") or None, line=line_of(concept))


def _concepts(path: Path) -> Iterator[Element]:
    return read_elements(path, ("martif", "tbx"), ["termEntry", "conceptEntry"])


def _sections(concept: Element) -> list[Element]:
    return [child for child in concept if local_name(child) in ("langSet", "langSec")]


def _best_term(section: Element) -> str | None:
    """Return the preferred term, else the first allowed one, or None if all are deprecated."""
    terms = [
        (text, _status(group))
        for group in section
        if (term := group.find(".//{*}term")) is not None and (text := _text(term)).strip()
    ]
    allowed = [(text, status) for text, status in terms if not _is_deprecated(status)]
    if not allowed:
        return None if terms else ""
    return min(allowed, key=lambda term: ("preferred" not in term[1], "admitted" in term[1]))[0]


def _is_deprecated(status: str) -> bool:
    return "rejected" in status or unusable(status) == "deprecated"


def _status(group: Element) -> str:
    """Join a term's status fields, which are named by `type`, or in the DCT style by their tag."""
    fields = (e for e in group.iter() if _STATUS_FIELD.search(e.get("type") or local_name(e)))
    return " ".join(map(_text, fields)).lower()


def _text(element: Element) -> str:
    return "".join(map(str, element.itertext()))
