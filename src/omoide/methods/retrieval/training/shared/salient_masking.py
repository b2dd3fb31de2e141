"""Sentences with a gap, for `realm`."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass

from omoide.core.errors import InputError
from omoide.methods.retrieval.training.shared.corpus import Corpus, is_query
from omoide.models.encoders.tagger import Tagger
from omoide.text.salient import Span, capitalised, with_dates

KINDS = "entities", "capitals", "random"
LONGEST_RANDOM = 3  # words
_TRIES = 40  # batches of sentences, before the search for one with a gap is given up


@dataclass(frozen=True)
class Gapped:
    sentence: str
    gap: Span
    sources: frozenset[int]  # the passages that hold the sentence

    @property
    def filler(self) -> str:
        return self.sentence[slice(*self.gap)]


class Masker:
    """`others` is how many passages must remain to be retrieved, besides a sentence's sources."""

    def __init__(self, corpus: Corpus, kind: str, tagger: Tagger | None, others: int) -> None:
        self._corpus, self._kind, self._tagger, self._others = corpus, kind, tagger, others

    def draw(self, count: int, chance: random.Random) -> list[Gapped]:
        corpus, drawn = self._corpus, []
        for _ in range(_TRIES):
            places = [chance.randrange(len(corpus)) for _ in range(count)]
            sentences = [chance.choice(corpus.sentences(place)).strip() for place in places]
            sentences = [*filter(is_query, sentences)]
            for sentence, gaps in zip(sentences, self._gaps(sentences, chance), strict=True):
                sources = frozenset(corpus.holding([sentence], range(len(corpus)) if gaps else ()))
                if gaps and len(corpus) - len(sources) >= self._others:
                    drawn.append(Gapped(sentence, chance.choice(gaps), sources))
                if len(drawn) == count:
                    return drawn
        if not drawn:
            raise InputError(
                "The documents have too few sentences with a name or a date to mask; "
                "pass ‹set=masks=random›, or train ict."
            )
        return drawn

    def _gaps(self, sentences: Sequence[str], chance: random.Random) -> list[list[Span]]:
        if self._kind == "random":
            return [_random_run(each, chance) for each in sentences]
        names = self._tagger.names(sentences) if self._tagger else map(capitalised, sentences)
        return [*map(with_dates, sentences, names)]


def _random_run(sentence: str, chance: random.Random) -> list[Span]:
    words = list(re.finditer(r"\w+", sentence))
    run = words[chance.randrange(len(words) or 1) :][: chance.randint(1, LONGEST_RANDOM)]
    return [(run[0].start(), run[-1].end())] if run else []
