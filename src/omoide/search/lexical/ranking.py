"""Ranking by shared terms, whatever the terms and their weights."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import or_
from typing import Protocol, runtime_checkable

from omoide.core.entries import Entry
from omoide.core.progress import Progress
from omoide.core.ranking import Ranking, merge
from omoide.memory.memory import Memory, Revision
from omoide.search.lexical.documents import sides, stack_languages
from omoide.search.lexical.term_counts import Floats, Matches, Numbers, TermCounts, TermIndex

Terms = Callable[[str], Iterable[int]]  # a text's terms, hashed
# From a memory's matches and the df of the pool: the weight of each term, and of each posting.
Weights = Callable[[Matches, Numbers], tuple[Floats, Floats]]


@runtime_checkable
class Weighting(Protocol):
    """A lexical method."""

    @property
    def language(self) -> str | None: ...

    def terms(self, language: str | None, of_pairs: bool) -> tuple[str, Terms]:
        """How to read one language, and a name that changes whenever that does."""

    def weights(self, counts: TermCounts, pool: Sequence[TermCounts]) -> Weights:
        """For one memory, as part of the collection that the pool's memories make together."""


class _Reading:
    """A memory's terms, in given languages."""

    def __init__(
        self,
        memory: Memory,
        languages: tuple[str | None, ...],
        method: Weighting,
        progress: Progress,
    ) -> None:
        self.languages = languages
        readers = [method.terms(each, len(languages) > 1) for each in languages]
        self._terms = [terms for _, terms in readers]
        name = "+".join(name for name, _ in readers)
        self.index = TermIndex(memory, name, self._of_entry, progress)

    def of_query(self, query: str) -> Counter[int]:
        """A query may be in either language of a pair."""
        return reduce(or_, (Counter(terms(query)) for terms in self._terms))

    def _of_entry(self, entry: Entry) -> list[int]:
        read = zip(self._terms, sides(entry), strict=False)
        return [term for terms, text in read for term in terms(text)]


class _Scorer:
    """One memory as it was at a revision, among the others that are read alike."""

    def __init__(
        self, reading: _Reading, counts: TermCounts, pool: Sequence[TermCounts], method: Weighting
    ) -> None:
        self._reading, self._counts = reading, counts
        self._others = [each for each in pool if each is not counts]
        self._weights = method.weights(counts, pool)

    def best(self, query: str, k: int) -> Ranking:
        found = self._counts.matches(self._reading.of_query(query))
        df = found.df
        for other in self._others:
            df = df + other.df(found.terms)
        return found.best(*self._weights(found, df), k) if k > 0 else []


class LexicalRanker:
    """Memories of the same languages count as one collection, though each has its own index."""

    def __init__(self, memories: Sequence[Memory], method: Weighting, progress: Progress) -> None:
        self._memories, self._method, self._progress = memories, method, progress
        self._lock = threading.Lock()  # A stemmer serves one thread at a time.
        self._readings: dict[int, _Reading] = {}  # by place in the stack
        self._revisions: list[Revision] = []
        self._scorers: list[_Scorer] = []

    def rank(self, queries: Sequence[str], k: int) -> list[Ranking]:
        with self._lock:
            revisions = [memory.revision() for memory in self._memories]
            if revisions != self._revisions:
                self._catch_up(revisions, save=False)
            return merge([[each.best(query, k) for query in queries] for each in self._scorers], k)

    def prepare(self) -> int:
        with self._lock:
            return self._catch_up([memory.revision() for memory in self._memories], save=True)

    def _catch_up(self, revisions: list[Revision], save: bool) -> int:
        """The languages are looked at anew after a change, so that a fresh build would agree."""
        for place, languages in enumerate(stack_languages(self._memories, self._method.language)):
            if place not in self._readings or self._readings[place].languages != languages:
                memory = self._memories[place]
                self._readings[place] = _Reading(memory, languages, self._method, self._progress)
        readings = list(self._readings.values())
        analysed = sum(each.index.analysed for each in readings)
        counted = [(r, r.index.at(at, save)) for r, at in zip(readings, revisions, strict=True)]
        self._scorers = []
        for reading, counts in counted:
            pool = [its for other, its in counted if other.languages == reading.languages]
            self._scorers.append(_Scorer(reading, counts, pool, self._method))
        self._revisions = revisions
        return sum(each.index.analysed for each in readings) - analysed
