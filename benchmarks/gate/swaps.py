"""Pairs with one word and its translation exchanged for others that are used alike."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from omoide.core.entries import Pair
from omoide.search.alignment.hmm import align
from omoide.text.segmentation.words import WORD

Place = tuple[re.Match, re.Match, tuple]  # a word, its translation, and what stands around them


class Swaps:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        found = [[[*WORD.finditer(text)] for text in (p.source, p.target)] for p in pairs]
        links = align([tuple([m[0] for m in side] for side in sides) for sides in found])
        self._places = {
            pair.source: [*_places(*sides, its)]
            for pair, sides, its in zip(pairs, found, links, strict=True)
        }
        everywhere = [place for places in self._places.values() for place in places]
        counts = Counter((source[0], target[0]) for source, target, _ in everywhere)
        self._fillers = defaultdict(set)
        for source, target, slot in everywhere:
            if counts[source[0], target[0]] > 1:
                self._fillers[slot].add((source[0], target[0]))

    def of(self, pair: Pair, rng: random.Random) -> Pair | None:
        places = self._places[pair.source]
        for source, target, slot in rng.sample(places, len(places)):
            if others := [
                (new, its)
                for new, its in sorted(self._fillers[slot])
                if new[:4].lower() != source[0][:4].lower() and its.lower() != target[0].lower()
            ]:
                new, its = rng.choice(others)
                return Pair(_replaced(source, new), _replaced(target, its))
        return None


def _places(source: list, target: list, links: list[tuple[int, int]]) -> Iterator[Place]:
    def word(side: list, place: int) -> str:
        return side[place][0].lower() if 0 <= place < len(side) else ""

    sources, targets = (Counter(link[side] for link in links) for side in (0, 1))
    for i, j in links:
        if sources[i] == targets[j] == 1 and (source[i][0] + target[j][0]).isalpha():
            # The same word before it in the target keeps gender and case right.
            slot = word(source, i - 1), word(source, i + 1), word(target, j - 1)
            yield source[i], target[j], slot


def _replaced(word: re.Match, new: str) -> str:
    return word.string[: word.start()] + new + word.string[word.end() :]
