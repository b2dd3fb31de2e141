"""Splitting text into lines and sentences. The parts always join up to the text again."""

import bisect
import re
from collections.abc import Iterable
from itertools import pairwise

import regex
import sentencex

from omoide.text.languages import base
from omoide.text.syntax.base import Placeholder
from omoide.text.syntax.definitions import markup
from omoide.text.syntax.placeholders import covered, find_placeholders, replaced
from omoide.text.syntax.validity import is_balanced

LONGEST_ENTRY = 2000  # characters; a longer text is looked up only exactly, or in its parts

_LAYOUT = re.compile(r"[\t\n\v\f\r\x85\u2028\u2029]+| {3,}")
_OPTION_COLUMN = re.compile(r"(?m)^ *+--?\w(?:\S| (?! )){0,80}+ {2}(?! )")
_BREAK = re.compile(rf"{markup.LINE_BREAKS}|\\n(?![a-z])", re.IGNORECASE)
# A line that is long, and stops in the middle of a sentence.
_WRAP = re.compile(r"(?<=\S.{28}[^\W_]|\S.{28},) ?\r?\n *(?=[a-z]+\b)")
_FULL_STOP = re.compile(r"[.!?][\"'”’)]*\s+|[。！？]")
_ADORNED = regex.compile(r"(?s)[\0\s\p{So}\ufe0f\u200d]*+(.*[^\0\s\p{So}\ufe0f\u200d]).*")
_PAUSES = (_FULL_STOP, *map(re.compile, (r"[;:]\s+|[；：]", r"[,–—]\s+|[，、]", r"\s+", r".")))


def edges(text: str) -> tuple[str, str, str]:
    """Leading whitespace, the text proper, and trailing whitespace."""
    core = text.strip()
    start = len(text) - len(text.lstrip())
    return text[:start], core, text[start + len(core) :]


def split_lines(text: str) -> list[str]:
    """Cut at line breaks, tabs and the wide gaps between columns."""
    places = {m.end() for gap in (_LAYOUT, _OPTION_COLUMN) for m in gap.finditer(text)}
    places |= {place for match in _BREAK.finditer(text) for place in match.span()}
    return _cut(text, _outside_placeholders(text, sorted(places)))


def flowed(text: str) -> str:
    """A view of the text, of the same length, in which a wrapped line does not end a sentence."""
    return _WRAP.sub(lambda wrap: " ".ljust(len(wrap[0]), "x"), text)


def split_off_edges(text: str) -> list[str]:
    """Cut off the tags that enclose a whole sentence, and the symbols that only adorn it."""
    solid = covered(text, lambda found: "\0" if found.role in ("open", "close") else "x")
    inner = _ADORNED.fullmatch(solid)
    if inner is None or not is_balanced(text[slice(*inner.span(1))]):
        return [text]
    return _cut(text, [place for place in inner.span(1) if 0 < place < len(text)])


def split_sentences(text: str, language: str) -> list[str]:
    starts, done = [], 0
    found = find_placeholders(text)
    # Closing tags go with the sentence before them, and opening ones with the next.
    view = replaced(text, found, [_in_sentence(each).ljust(len(each.text)) for each in found])
    for sentence in map(str.strip, sentencex.segment(base(language), view)):
        start = view.find(sentence, done)
        if sentence and start >= 0:
            starts.append(start)
            done = start + len(sentence)
    return _cut(text, _outside_placeholders(text, starts))


def sentences_in(text: str, language: str) -> list[str]:
    """The sentences of all of a text's lines, stripped."""
    found = (each for line in split_lines(text) for each in split_sentences(line, language))
    return [each.strip() for each in found if each.strip()]


def _in_sentence(found: Placeholder) -> str:
    return "" if found.role == "close" else "X".ljust(len(found.text), "x")


def split_at_stops(text: str) -> list[str]:
    """Cut at every full stop, even one that may end only an abbreviation."""
    return _cut(text, _outside_placeholders(text, (m.end() for m in _FULL_STOP.finditer(text))))


def halve(text: str) -> list[str]:
    """Cut at the strongest pause near the middle."""
    middle = len(text) / 2
    for pause in _PAUSES:
        places = _outside_placeholders(text, (match.end() for match in pause.finditer(text)))
        if near := [place for place in places if abs(place - middle) < 0.7 * middle]:
            return _cut(text, [min(near, key=lambda place: abs(place - middle))])
    return _cut(text, [len(text) // 2])


def _outside_placeholders(text: str, places: Iterable[int]) -> list[int]:
    inner = [place for place in places if 0 < place < len(text)]
    spans = [each[:2] for each in find_placeholders(text)] if inner else []

    def is_inside(place: int) -> bool:
        before = bisect.bisect_left(spans, (place,))
        return before > 0 and place < spans[before - 1][1]

    return [place for place in inner if not is_inside(place)]


def _cut(text: str, places: list[int]) -> list[str]:
    return [text[start:end] for start, end in pairwise([0, *places, len(text)])]
