"""Ranking by shared terms, whatever the terms and their weights."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import or_
from typing import Protocol

from omoide.core.entries import Entry
from omoide.core.progress import Progress
from omoide.core.ranking import Ranking
from omoide.memory.memory import Memory, Revision
from omoide.search.documents import languages_of, sides
from omoide.search.term_counts import Floats, Matches, TermCounts, TermIndex

Terms = Callable[[str], Iterable[int]]  # a text's terms, hashed
Weights = Callable[[Matches], tuple[Floats, Floats]]  # of each term, and of each posting


class Weighting(Protocol):
    """A lexical method."""

    @property
    def language(self) -> str | None: ...

    def terms(self, language: str | None, of_pairs: bool) -> tuple[str, Terms]:
        """How to read one language, and a name that changes whenever that does."""

    def weights(self, counts: TermCounts) -> Weights: ...


class LexicalRanker:
    _index: TermIndex  # opened by the first request, when the language is known

    def __init__(self, memory: Memory, method: Weighting, progress: Progress) -> None:
        self._memory = memory
        self._method = method
        self._progress = progress
        self._lock = threading.Lock()  # A stemmer serves one thread at a time.
        self._revision: Revision | None = None
        self._languages: tuple[str | None, ...] = ()

    def rank(self, queries: Sequence[str], k: int) -> list[Ranking]:
        with self._lock:
            counts = self._current()
            found = (counts.matches(self._of_query(query)) for query in queries)
            return [each.best(*self._weights(each), k) if k > 0 else [] for each in found]

    def prepare(self) -> int:
        with self._lock:
            self._index_for(revision := self._memory.revision()).at(revision, save=True)
            new, self._index.analysed = self._index.analysed, 0
            return new

    def _current(self) -> TermCounts:
        revision = self._memory.revision()
        if revision != self._revision:
            self._counts = self._index_for(revision).at(revision)
            self._index.analysed = 0
            self._weights = self._method.weights(self._counts)
            self._revision = revision
        return self._counts

    def _index_for(self, revision: Revision) -> TermIndex:
        """The language is looked at anew after a change, so that a fresh build would agree."""
        if revision == self._revision:
            return self._index
        languages = languages_of(self._memory, self._method.language)
        if languages != self._languages:
            readers = [self._method.terms(each, len(languages) > 1) for each in languages]
            self._terms = [terms for _, terms in readers]
            name = "+".join(name for name, _ in readers)
            self._index = TermIndex(self._memory, name, self._of_entry, self._progress)
            self._languages, self._revision = languages, None
        return self._index

    def _of_entry(self, entry: Entry) -> list[int]:
        read = zip(self._terms, sides(entry), strict=False)
        return [term for terms, text in read for term in terms(text)]

    def _of_query(self, query: str) -> Counter[int]:
        """A query may be in either language of a pair."""
        return reduce(or_, (Counter(terms(query)) for terms in self._terms))
