"""Ranking by shared terms. A method, such as BM25, supplies the terms and their weights."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Protocol, runtime_checkable

import numpy as np

from omoide.core.entries import Entry
from omoide.core.progress import Progress
from omoide.core.ranking import Ranking, merge
from omoide.memory.database import Revision
from omoide.memory.derived.postings import COUNT_BITS, COUNT_MASK, Floats, Numbers, Postings
from omoide.memory.memory import Memory
from omoide.search.lexical.documents import sides, stack_languages
from omoide.search.lexical.inverted_index import term_index


@dataclass(frozen=True)
class TermHits:
    """The postings of a query's terms, term after term."""

    terms: Numbers  # [terms], hashed
    repeats: Floats  # [terms], in the query
    df: Numbers  # [terms]
    ids: Numbers  # [postings]
    tf: Floats  # [postings]

    @classmethod
    def of(cls, index: Postings, query: Counter[int]) -> "TermHits":
        terms = np.fromiter(query, np.int64, len(query))
        lists = index.lists(terms)
        postings = np.concatenate(lists or [index.postings[:0]])
        repeats = np.fromiter(query.values(), np.float64, len(query))
        df = np.fromiter(map(len, lists), np.int64, len(lists))
        tf = (postings & COUNT_MASK).astype(np.float64)
        return cls(terms, repeats, df, postings >> COUNT_BITS, tf)

    def best(self, of_terms: Floats, of_postings: Floats, k: int) -> Ranking:
        """The entries with the highest sums of a term's weight times its posting's."""
        sums = np.bincount(self.ids, of_terms.repeat(self.df) * of_postings)
        # The kth best of any entries is a floor, and those of a rare term give a high one cheaply.
        floor, sizes = 0.0, self.df.tolist()
        if size := min((size for size in sizes if size >= k), default=0):
            start = sum(sizes[: sizes.index(size)])
            sample = sums.take(self.ids[start : start + size])
            sample.partition(-k)
            floor = sample[-k]
        ids = (sums >= floor).nonzero()[0] if floor > 0 else np.unique(self.ids)
        scores = sums.take(ids)
        order = (-scores).argsort(kind="stable")[:k]
        return list(zip(ids[order].tolist(), scores[order].tolist(), strict=True))


Terms = Callable[[str], Iterable[int]]  # a text's terms, hashed
# From a memory's matches and the df of the pool: the weight of each term, and of each posting.
Weights = Callable[[TermHits, Numbers], tuple[Floats, Floats]]


@runtime_checkable
class Weighting(Protocol):
    """A lexical method."""

    @property
    def language(self) -> str | None: ...

    def terms(self, language: str | None, of_pairs: bool) -> tuple[str, Terms]:
        """The analyser for one language, after a name that changes whenever its results do."""

    def weights(self, postings: Postings, pool: Sequence[Postings]) -> Weights:
        """The weights for one memory, as part of the collection that the pool makes up."""


class _Indexed:
    """A memory's inverted index, with the analysers of its languages."""

    def __init__(
        self,
        memory: Memory,
        languages: tuple[str | None, ...],
        method: Weighting,
        progress: Progress,
    ) -> None:
        self.languages = languages
        analysers = [method.terms(each, len(languages) > 1) for each in languages]
        self._terms = [terms for _, terms in analysers]
        name = "+".join(name for name, _ in analysers)
        self.index = term_index(memory, name, self._of_entry, progress)

    def of_query(self, query: str) -> Counter[int]:
        """A query may be in either language of a pair."""
        return reduce(or_, (Counter(terms(query)) for terms in self._terms))

    def _of_entry(self, entry: Entry) -> list[int]:
        read = zip(self._terms, sides(entry), strict=False)
        return [term for terms, text in read for term in terms(text)]


class _Scorer:
    """Scores one memory at one revision, with statistics pooled over those of its languages."""

    def __init__(
        self, indexed: _Indexed, postings: Postings, pool: Sequence[Postings], method: Weighting
    ) -> None:
        self._indexed, self._postings = indexed, postings
        self._others = [each for each in pool if each is not postings]
        self._weights = method.weights(postings, pool)

    def best(self, query: str, k: int) -> Ranking:
        found = TermHits.of(self._postings, self._indexed.of_query(query))
        df = found.df
        for other in self._others:
            df = df + other.df(found.terms)
        return found.best(*self._weights(found, df), k) if k > 0 else []


class LexicalRanker:
    """Memories of the same languages count as one collection, though each has its own index."""

    def __init__(self, memories: Sequence[Memory], method: Weighting, progress: Progress) -> None:
        self._memories, self._method, self._progress = memories, method, progress
        self._lock = threading.Lock()  # A stemmer serves one thread at a time.
        self._indexed: dict[int, _Indexed] = {}  # by place in the stack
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
        """Update the indexes. Languages are guessed anew, so that a fresh build would agree."""
        for place, languages in enumerate(stack_languages(self._memories, self._method.language)):
            if place not in self._indexed or self._indexed[place].languages != languages:
                memory = self._memories[place]
                self._indexed[place] = _Indexed(memory, languages, self._method, self._progress)
        stack = list(self._indexed.values())
        analysed = sum(each.index.analysed for each in stack)
        counted = [(m, m.index.at(at, save)) for m, at in zip(stack, revisions, strict=True)]
        self._scorers = []
        for indexed, postings in counted:
            pool = [its for other, its in counted if other.languages == indexed.languages]
            self._scorers.append(_Scorer(indexed, postings, pool, self._method))
        self._revisions = revisions
        return sum(each.index.analysed for each in stack) - analysed
