"""Dividing a translated sentence among cues or lines, in proportion to given lengths."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

import regex

from omoide.formats.catalogs.inline import InlineCode, Part, Sentence

_PAUSE_BONUS = 8  # characters by which a cut may miss its place, to fall after punctuation
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
# No cut comes before a dash, which would mark a new speaker, or before closing punctuation.
_CUT = regex.compile(rf" (?![-‐–—>!?:;»])|(?<={UNSPACED}|[、。，！？])(?={UNSPACED})(?!\p{{M}})")


def divided(parts: Sequence[Part], weights: Sequence[int]) -> list[list[Part]]:
    """Cut between words. There are fewer pieces than weights only if there are too few words."""
    atoms: list[Part] = [a for part in parts for a in (part if isinstance(part, str) else [part])]
    view = "".join(atom if isinstance(atom, str) else "\0" for atom in atoms)
    first, last = len(view) - len(view.lstrip("\0 ")), len(view.rstrip("\0 "))
    gaps = [gap.span() for gap in _CUT.finditer(view) if first < gap.start() < last]
    cuts = [(0, 0)]
    count, total, free = min(len(weights) - 1, len(gaps)), sum(weights), 0
    for number, share in enumerate(accumulate(weights[:count])):
        ideal = len(view) * share / total
        limit = len(gaps) - (count - number - 1)  # Each later cut needs a gap.
        near = bisect_left(gaps, (ideal,), free, limit)
        _, chosen = min(
            (abs(gaps[n][0] - ideal) - _PAUSE_BONUS * (view[gaps[n][0] - 1] in ",.;:!?、。，"), n)
            for n in range(max(free, near - _PAUSE_BONUS), min(limit, near + _PAUSE_BONUS))
        )
        cuts.append(gaps[chosen])
        free = chosen + 1
    spans = pairwise([*cuts, (len(view), 0)])
    return [Sentence(atoms[start:end]).parts for (_, start), (end, _) in spans]


def balanced(pieces: Sequence[Sequence[Part]]) -> list[list[Part]]:
    """Close the tags that are open at the end of a piece, and open them again in the next."""
    ends = {p.closes: p for piece in pieces for p in piece if isinstance(p, InlineCode)}
    result: list[list[Part]] = []
    opened: list[InlineCode] = []
    for piece in pieces:
        before = list(opened)
        for part in piece:
            if isinstance(part, InlineCode) and part.opens is not None:
                opened.append(part)
            elif isinstance(part, InlineCode) and part.closes is not None:
                opened.pop()
        result.append([*before, *piece, *(ends[each.opens] for each in reversed(opened))])
    return result
