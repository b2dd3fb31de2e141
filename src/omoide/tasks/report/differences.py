"""A word-level diff of two texts."""

from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Indel

from omoide.text.segmentation.words import WORD


class DiffSpan(NamedTuple):
    text: str
    differs: bool


def marked(first: str, second: str) -> tuple[list[DiffSpan], list[DiffSpan]]:
    """Split each text into the spans that the other shares and the spans that differ."""
    blocks = Indel.opcodes(WORD.findall(first), WORD.findall(second))
    shared = [block for block in blocks if block.tag == "equal"]
    return (
        _stretches(first, {p for block in shared for p in range(block.src_start, block.src_end)}),
        _stretches(second, {p for each in shared for p in range(each.dest_start, each.dest_end)}),
    )


def _stretches(text: str, shared: set[int]) -> list[DiffSpan]:
    stretches, done = [], 0
    for is_shared, run in groupby(enumerate(WORD.finditer(text)), lambda word: word[0] in shared):
        if not is_shared:
            words = [word for _, word in run]
            start, end = words[0].start(), words[-1].end()
            stretches += [DiffSpan(text[done:start], False), DiffSpan(text[start:end], True)]
            done = end
    return [each for each in (*stretches, DiffSpan(text[done:], False)) if each.text]
