"""Cutting a paragraph into passages of even size, at the strongest pauses that allow it.

The text's language is unknown, so sentence ends are found by patterns that hold for most.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from statistics import median

import regex

MOST_WORDS = 200
_WIDEST_WRAP = 120  # characters; a longer line was not wrapped to a width

_SPACE = r"\s\x1c-\x1f"  # what `str.strip` strips
_DENSE = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_UNSPACED = rf"{_DENSE}\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}\p{{Tibetan}}"
_CLOSERS = r"""\p{Pe}\p{Pf}\p{Pi}"'*_"""
# Where spaces do not mark words, two Chinese or Japanese characters count as one, or six others.
_WORD = regex.compile(
    rf"(?<![^{_SPACE}])[^{_SPACE}{_UNSPACED}]{{1,100}}+(?![^{_SPACE}])"
    rf"|(?:[{_DENSE}]\p{{M}}*){{1,2}}[\p{{Po}}\p{{Pe}}\p{{Pf}}]{{0,4}}"
    rf"|(?:[^{_SPACE}{_DENSE}]\p{{M}}*){{1,6}}"
)
_ABBREVIATION = (
    r"(?:(?<![\w'’])\p{L}|\b(?:Mrs?|Ms|Dr|Prof|St|Mt|Gen|Sen|Rev|Nr|No|Fig|vs|cf|ca|bzw)"
    r"|(?m:^)[ \t]{0,8}\d{1,3})"  # or the number of a list's item
)
_STOP = rf"(?:\.(?<!{_ABBREVIATION}\.)|[!?…।॥؟۔։።])[{_CLOSERS}]{{0,4}}\s++"
_SENTENCE_END = regex.compile(rf"{_STOP}(?!\p{{Ll}})|[。！？．][\p{{Pe}}\p{{Pf}}]{{0,4}}\s*")
_WEAKER_PAUSES = tuple(
    map(regex.compile, (_STOP, r"\n\s*", r"[;:]\s+|[；：]", r"[,–—،]\s+|[，、]", rf"[{_SPACE}]+"))
)
_LINE = regex.compile(r"([^\n]*+)\s*+(?=([-*+•#>|]|\d+[.)]\s)?)")

Pauses = Callable[[int, int], Iterable[int]]  # between two offsets, those that follow a pause


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def cut_paragraph(text: str) -> list[tuple[int, int]]:
    """The spans of the passages, in order. Only whitespace lies outside them."""
    starts = [word.start() for word in _WORD.finditer(text)]
    bounds = [*starts, len(text)]
    chosen = [0, len(starts)] if starts else []
    if len(starts) > MOST_WORDS:
        pauses: list[Pauses] = [
            lambda start, end: sorted({*_ends(_SENTENCE_END, text, start, end), *_breaks(text)}),
            *(partial(_ends, pattern, text) for pattern in _WEAKER_PAUSES),
        ]
        chosen = _evenly(list(_allowed_cuts(bounds, 0, len(starts), pauses)))
    offsets = pairwise(bounds[word] for word in chosen)
    return [(start, start + len(text[start:end].rstrip())) for start, end in offsets]


def _ends(pattern: regex.Pattern[str], text: str, start: int, end: int) -> Iterator[int]:
    return (match.end() for match in pattern.finditer(text, start, end))


def _breaks(text: str) -> Iterator[int]:
    """The line ends that a writer chose: after a short or a very long line, or before an item."""
    full = 0.7 * median(map(len, text.split("\n")))
    for line in _LINE.finditer(text):
        if line[2] or not full <= len(line[1]) <= _WIDEST_WRAP:
            yield line.end()


def _allowed_cuts(
    bounds: Sequence[int], first: int, last: int, pauses: Sequence[Pauses]
) -> Iterator[int]:
    """The words after `first`, up to `last`, that may begin a passage.

    A weaker pause counts only inside a stretch that the stronger ones leave too long.
    """
    if last - first <= MOST_WORDS:
        yield last
    elif not pauses:
        yield from range(first + 1, last + 1)
    else:
        places = pauses[0](bounds[first], bounds[last])
        found = ((bisect_left(bounds, place, first, last), place) for place in places)
        inner = [word for word, place in found if first < word < last and bounds[word] == place]
        for start, end in pairwise([first, *inner, last]):
            yield from _allowed_cuts(bounds, start, end, pauses[1:])


def _evenly(cuts: Sequence[int]) -> list[int]:
    """Choose as few cuts as will do, each the nearest to an equal share of what is left."""
    total = cuts[-1]
    earliest = [total]  # Packed full from the end; a cut before these would cost another passage.
    while earliest[-1] > MOST_WORDS:
        earliest.append(cuts[bisect_left(cuts, earliest[-1] - MOST_WORDS)])
    chosen = [0]
    while earliest:
        share = chosen[-1] + (total - chosen[-1]) / len(earliest)
        lowest, highest = earliest.pop(), chosen[-1] + MOST_WORDS
        options = cuts[bisect_left(cuts, lowest) : bisect_right(cuts, highest)]
        chosen.append(min((abs(cut - share), cut) for cut in options)[1])
    return chosen
