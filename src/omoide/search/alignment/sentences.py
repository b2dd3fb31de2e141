"""Aligning the sentences of an entry by their lengths (Gale and Church, 1993).

A link counts only if it is one to one, if nearly all of the probability of all alignments passes
through it, and if its sides agree in their anchors: placeholders, numbers and copied words.
Lengths cannot show that a translator swapped or left out sentences, so the lexicon confirms a link
or, where it does not know the words, the model does.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise

from omoide.core.entries import Sides
from omoide.search.alignment.lexicon import Lexicon, word_ids
from omoide.text.checks.literals import numbers_in
from omoide.text.segmentation.sentences import LONGEST_ENTRY, split_lines, split_sentences
from omoide.text.segmentation.words import words
from omoide.text.segmentation.wrapping import unwrap, wrapped_spans
from omoide.text.syntax.placeholders import covered
from omoide.text.syntax.validity import is_balanced, mismatches

# The chance that so many source sentences become so many target sentences.
PRIORS = {(1, 1): 0.89, (1, 2): 0.045, (2, 1): 0.045, (2, 2): 0.01, (1, 0): 0.005, (0, 1): 0.005}
VARIANCE = 6.8  # of a translation's length, for each character of its source
SURE = 0.9  # the least posterior probability of a link
FARTHEST = 2.0  # standard deviations from the expected length
MOST_SENTENCES = 40
MARGIN = 0.5  # words by which the lexicon must prefer a sentence, to overrule or prove a link

_STOP = re.compile(r"([.!?:。！？：])[\"'”’“»«)\s]*(?:</\w+>\s*)*$")
_QUESTION = re.compile(r"[?？؟]\W*$")
_SOFT_BREAK = re.compile(r"(?<![.!?:\s]) *\r?\n *(?=\S)")

Cell = tuple[int, int]  # how many source and target sentences are aligned so far


@dataclass(frozen=True, slots=True)
class Link:
    """A sentence of an entry's source, and its translation."""

    source: str
    target: str
    other_sources: tuple[str, ...]  # the other sentences of the entry
    other_targets: tuple[str, ...]

    def is_confirmed(self, lexicon: Lexicon, log_prob: Callable[[str, str], float]) -> bool:
        """Whether its two sides fit each other best. `log_prob` is of a target given a source."""
        own = [word for word in words(self.source) if word.isalpha()]
        seen = lexicon.of_sources(word_ids(own)).seen
        # The links of a word that only this entry has are guesses from its position.
        weights = (seen - 1).clip(0) / (seen + 1)

        def coverage(target: str) -> float:
            return float(lexicon.links(own, words(target)).forward.max(1, initial=0) @ weights)

        lead = coverage(self.target) - max(map(coverage, self.other_targets))
        is_parallel = len(self.other_sources) == len(self.other_targets)
        if not (is_parallel and -MARGIN / 2 < lead <= MARGIN):
            return lead > MARGIN
        score = log_prob(self.source, self.target)
        return all(score > log_prob(other, self.target) for other in self.other_sources)


@lru_cache(maxsize=4096)
def aligned_sentences(source: str, target: str, languages: Sides) -> tuple[Link, ...]:
    """The sentences or lines of a longer source that surely have a translation of their own."""
    if max(len(source), len(target) / 2) > LONGEST_ENTRY:
        return ()
    first, second = (language or "en" for language in languages)
    sources = _sentences(_unwrapped(source, first), first)
    if not 1 < len(sources) <= MOST_SENTENCES:
        return ()
    is_prose = all(_STOP.search(each) for each in sources[:-1])
    # Where the source is all sentences, the target's other breaks can only be wraps.
    flat = _SOFT_BREAK.sub(" ", target) if is_prose else _unwrapped(target, second)
    targets = _sentences(flat, second)
    # Lines without stops may be parts of a sentence, which a translation divides in its own way.
    is_divided_alike = len(sources) == len(targets)
    if not 1 < len(targets) <= MOST_SENTENCES or not (is_prose or is_divided_alike):
        return ()
    shared = _copied_words(source, target)
    return tuple(
        Link(sources[i], targets[j], _without(sources, i), _without(targets, j))
        for i, j in sure_links([*map(len, sources)], [*map(len, targets)])
        if _stands_alone(sources, i) and _agree(sources[i], targets[j], shared)
    )


def _without(sentences: Sequence[str], place: int) -> tuple[str, ...]:
    return *sentences[:place], *sentences[place + 1 :]


def sure_links(sources: Sequence[int], targets: Sequence[int]) -> Iterator[Cell]:
    """The sure links between sentences of these lengths, by the forward-backward algorithm."""
    ratio = sum(targets) / sum(sources)
    targets_scaled = [length / ratio for length in targets]
    forward = _forward(sources, targets_scaled)
    backward = _forward(sources[::-1], targets_scaled[::-1])
    total = forward[len(sources), len(targets)]
    for i, source in enumerate(sources):
        for j, target in enumerate(targets_scaled):
            rest = backward[len(sources) - i - 1, len(targets) - j - 1]
            mass = forward[i, j] * PRIORS[1, 1] * _likelihood(source, target) * rest
            if mass > SURE * total and _deviation(source, target) <= FARTHEST:
                yield i, j


def _forward(sources: Sequence[float], targets: Sequence[float]) -> dict[Cell, float]:
    """The summed probability of the alignments of each two beginnings."""
    first, second = [0, *accumulate(sources)], [0, *accumulate(targets)]
    mass: dict[Cell, float] = defaultdict(float, {(0, 0): 1.0})
    for i in range(len(first)):
        for j in range(len(second)):
            for (a, b), prior in PRIORS.items():
                if a <= i and b <= j:
                    lengths = first[i] - first[i - a], second[j] - second[j - b]
                    mass[i, j] += mass[i - a, j - b] * prior * _likelihood(*lengths)
    return mass


def _deviation(source: float, target: float) -> float:
    return abs(source - target) / math.sqrt(VARIANCE * (source + target) / 2)


def _likelihood(source: float, target: float) -> float:
    return math.erfc(_deviation(source, target) / math.sqrt(2))


def _unwrapped(text: str, language: str) -> str:
    for start, end in reversed(wrapped_spans(text, language)):
        text = text[:start] + unwrap(text[start:end]) + text[end:]
    return text


def _sentences(text: str, language: str) -> list[str]:
    found = (each for line in split_lines(text) for each in split_sentences(line, language))
    return [each.strip() for each in found if each.strip()]


def _stands_alone(sentences: Sequence[str], place: int) -> bool:
    """Whether a line is no fragment of a sentence that runs on."""
    around = pairwise(sentences[max(place - 1, 0) : place + 2])
    return all(_STOP.search(first) or not second[0].islower() for first, second in around)


def _stems(text: str) -> Counter[str]:
    return Counter(word[:5] for word in re.findall(r"\w{4,}", covered(text, " ").lower()))


def _copied_words(source: str, target: str) -> set[str]:
    """The beginnings of names and cognates that each side has once."""
    first, second = _stems(source), _stems(target)
    return {stem for stem, count in first.items() if count == second[stem] == 1}


def _agree(source: str, target: str, shared: set[str]) -> bool:
    def anchors(text: str) -> tuple[object, ...]:
        numbers = sorted(numbers_in(covered(text, " ")))
        return numbers, shared & _stems(text).keys(), bool(_QUESTION.search(text))

    is_cut_short = _STOP.search(source) and not _STOP.search(target)
    is_sound = is_balanced(target) and not (is_cut_short or mismatches(source, target))
    has_words = any(map(str.isalpha, covered(source, " ")))
    return has_words and is_sound and anchors(source) == anchors(target)
