"""Cutting text into parts that a small model translates whole. The parts always rejoin exactly."""

import bisect
import re
from collections.abc import Iterable
from itertools import pairwise

import sentencex

from omoide.text.languages import base
from omoide.text.masking import placeholder_spans

_LAYOUT = re.compile(r"[\t\n\v\f\r\x85\u2028\u2029]+| {3,}")
_FULL_STOP = re.compile(r"[.!?][\"'”’)]*\s+|[。！？]")
_PAUSES = (_FULL_STOP, *map(re.compile, (r"[;:]\s+|[；：]", r"[,–—]\s+|[，、]", r"\s+", r".")))


def edges(text: str) -> tuple[str, str, str]:
    """Leading whitespace, the text proper, and trailing whitespace."""
    core = text.strip()
    start = len(text) - len(text.lstrip())
    return text[:start], core, text[start + len(core) :]


def split_lines(text: str) -> list[str]:
    """Cut at line breaks, tabs and the wide gaps between columns."""
    return _cut(text, _outside_placeholders(text, (m.end() for m in _LAYOUT.finditer(text))))


def split_sentences(text: str, language: str) -> list[str]:
    starts, done = [], 0
    for sentence in map(str.strip, sentencex.segment(base(language), text)):
        start = text.find(sentence, done)
        if sentence and start >= 0:
            starts.append(start)
            done = start + len(sentence)
    return _cut(text, _outside_placeholders(text, starts))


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
    spans = placeholder_spans(text) if inner else []

    def is_inside(place: int) -> bool:
        before = bisect.bisect_left(spans, (place,))
        return before > 0 and place < spans[before - 1][1]

    return [place for place in inner if not is_inside(place)]


def _cut(text: str, places: list[int]) -> list[str]:
    return [text[start:end] for start, end in pairwise([0, *places, len(text)])]
