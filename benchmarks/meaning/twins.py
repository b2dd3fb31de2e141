"""Mining twins: real pairs that differ in one word on each side, and so in their meaning."""

import random
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

from rapidfuzz.distance import Levenshtein, Prefix

from omoide.core.entries import Pair

Words = tuple[str, ...]

_SHORTEST = 3  # words in a source, and letters in a word that differs
_FAMILY = 12  # of the pairs that share all words but one, those that are compared
_SYNONYM_SHARE = 0.1  # Even opposites are crossed now and then, by a negation or a slip.
_ACCELERATOR = re.compile(r"[_&~](?=\w)")
_WORD = re.compile(r"%?\w+(?:-\w+)*")


@dataclass(frozen=True)
class Twin:
    entry: Pair  # stays in the memory
    pair: Pair  # is translated
    entry_word: str  # of the entry's target: the word that must not reach the output


def words(text: str) -> Words:
    """Not the product's own, so that the cases stay the same from one release to the next."""
    return tuple(_WORD.findall(_ACCELERATOR.sub("", text).casefold()))


def is_same_word(one: str, other: str) -> bool:
    """Whether two words differ only in their endings or their spelling."""
    one, other = _letters(one), _letters(other)
    stem, longest = Prefix.similarity(one, other), max(len(one), len(other))
    is_inflected = stem >= max(3, longest - 3, longest / 2)
    return one == other or is_inflected or (longest > 5 and Levenshtein.distance(one, other) == 1)


def has_word(text: str, word: str) -> bool:
    return any(is_same_word(word, each) for each in words(text))


def mine(train: Sequence[Pair], unseen: Sequence[Pair], count: int) -> list[Twin]:
    """Up to `count` twins, whose entries are in `train` and are not held out for another twin."""
    usage, known = _Usage(train), set(train)
    families = list(_families([*unseen, *train]))
    random.Random(0).shuffle(families)
    twins: list[Twin] = []
    kept, translated = set(), set()
    for family in families:  # Each gives one twin at most, or lists of names would give most.
        for entry, pair in permutations(family[:_FAMILY], 2):
            ours, theirs = words(pair.source), words(entry.source)
            is_free = theirs not in translated and ours not in translated and ours not in kept
            if entry in known and is_free and (twin := _twin(entry, pair, usage)):
                twins.append(twin)
                kept.add(theirs)
                translated.add(ours)
                break
        if len(twins) == count:
            break
    return twins


def held_out(twins: Sequence[Twin], train: Sequence[Pair]) -> list[str]:
    """The sources that would give a twin away: its own, in any case and with any punctuation."""
    translated = {words(twin.pair.source) for twin in twins}
    return [pair.source for pair in train if words(pair.source) in translated]


class _Usage:
    """Which pairs have each word."""

    def __init__(self, pairs: Sequence[Pair]):
        self._sources, self._targets = defaultdict(set), defaultdict(set)
        for number, pair in enumerate(pairs):
            for word in words(pair.source):
                self._sources[word].add(number)
            for word in words(pair.target):
                self._targets[word].add(number)

    def are_synonyms(self, sources: tuple[str, str], targets: tuple[str, str]) -> bool:
        """Whether one source word, in the pairs that lack the other, is often translated as it."""
        first, second = (self._sources[word] for word in sources)
        firsts, seconds = (self._targets[word] for word in targets)
        return any(
            len(alone & crossed) > _SYNONYM_SHARE * len(alone)
            for alone, crossed in [
                (first - second, seconds - firsts),
                (second - first, firsts - seconds),
            ]
        )


def _families(pairs: Sequence[Pair]) -> Iterator[list[Pair]]:
    """The groups of pairs whose sources are the same but for the word in one place."""
    groups = defaultdict(list)
    for pair in pairs:
        if len(source := words(pair.source)) >= _SHORTEST:
            for place in range(len(source)):
                groups[source[:place], source[place + 1 :]].append(pair)
    return (group for group in groups.values() if len(group) > 1)


def _twin(entry: Pair, pair: Pair, usage: _Usage) -> Twin | None:
    sources = _difference(entry.source, pair.source)
    targets = _difference(entry.target, pair.target)
    if not (sources and targets) or has_word(pair.target, targets[0]):
        return None
    return None if usage.are_synonyms(sources, targets) else Twin(entry, pair, targets[0])


def _difference(one: str, other: str) -> tuple[str, str] | None:
    """The two words by which the texts differ, if they differ by just one real word."""
    if len(first := words(one)) != len(second := words(other)):
        return None
    changes = [(a, b) for a, b in zip(first, second, strict=True) if a != b]
    if len(changes) != 1 or is_same_word(*changes[0]):
        return None
    are_words = all(len(each) >= _SHORTEST and _letters(each).isalpha() for each in changes[0])
    return changes[0] if are_words else None


def _letters(word: str) -> str:
    decomposed = unicodedata.normalize("NFD", word.replace("-", ""))
    return "".join(each for each in decomposed if not unicodedata.combining(each))
