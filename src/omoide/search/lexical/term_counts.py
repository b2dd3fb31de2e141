"""How often each entry holds each term. Weights follow from counts, so a change is cheap."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from omoide.core.entries import Entry
from omoide.core.progress import Progress
from omoide.core.ranking import Ranking
from omoide.memory.derived.folder import Derived
from omoide.memory.derived.word_files import COUNT_BITS, TERMS_PREFIX, pack_terms, unpack_terms
from omoide.memory.memory import Memory, Revision

Numbers = NDArray[np.int64]
Floats = NDArray[np.float64]

_COUNT_MASK = (1 << COUNT_BITS) - 1
_UNSAVED_SHARE = 0.02  # Catching up with fewer changes is cheaper than writing all anew.


@dataclass(frozen=True)
class Matches:
    """The postings of a query's terms, term after term."""

    terms: Numbers  # [terms], hashed
    repeats: Floats  # [terms], in the query
    df: Numbers  # [terms]
    ids: Numbers  # [postings]
    tf: Floats  # [postings]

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


@dataclass(frozen=True)
class TermCounts:
    revision: Revision
    ids: Numbers  # [entries], with those that hold no term
    terms: Numbers  # [terms], hashed and sorted
    starts: Numbers  # [terms + 1], in the postings
    postings: Numbers  # id · 2³² + count, by term and then by id

    @cached_property
    def lengths(self) -> Floats:
        """The number of terms of each id."""
        counts = np.bincount(self.postings >> COUNT_BITS, self.postings & _COUNT_MASK)
        return counts.astype(np.float64, copy=False)

    def df(self, terms: Numbers) -> Numbers:
        starts, ends = self._spans(terms)
        return ends - starts

    def matches(self, query: Counter[int]) -> Matches:
        terms = np.fromiter(query, np.int64, len(query))
        starts, ends = self._spans(terms)
        parts = [self.postings[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
        postings = np.concatenate(parts or [self.postings[:0]])
        repeats = np.fromiter(query.values(), np.float64, len(query))
        tf = (postings & _COUNT_MASK).astype(np.float64)
        return Matches(terms, repeats, ends - starts, postings >> COUNT_BITS, tf)

    def _spans(self, terms: Numbers) -> tuple[Numbers, Numbers]:
        starts = self.starts.take(self.terms.searchsorted(terms))
        return starts, self.starts.take(self.terms.searchsorted(terms, "right"))


def saved_indexes(derived: Derived) -> dict[str, int]:
    """The bytes of each term index, by its name."""
    found = derived.sizes(f"{TERMS_PREFIX}*.npy")
    return {path.stem.removeprefix(TERMS_PREFIX): size for path, size in found.items()}


class TermIndex:
    """A memory's term counts, caught up with its changes. `name` stands for `terms_of`."""

    def __init__(
        self,
        memory: Memory,
        name: str,
        terms_of: Callable[[Entry], Iterable[int]],
        progress: Progress,
    ) -> None:
        self._memory = memory
        self._file = f"{TERMS_PREFIX}{name}.npy"
        self._terms_of = terms_of
        self._progress = progress
        self._counts = self._load()
        self._unsaved = 0  # entries added or removed since the file was written
        self.analysed = 0  # entries, since it was opened

    def at(self, revision: Revision, save: bool = False) -> TermCounts:
        if self._counts is None or self._counts.revision != revision:
            self._counts = self._catch_up(self._counts, revision)
        if self._unsaved > (0 if save else _UNSAVED_SHARE * len(self._counts.ids)):
            self._save(self._counts)
        return self._counts

    def _catch_up(self, known: TermCounts | None, revision: Revision) -> TermCounts:
        changes = known and self._memory.changes_since(known.revision)
        if known and changes and known.revision.number > revision.number:
            return known  # Another process saved them after this revision was read.
        ids, terms, postings = self._analyse(changes.added_after if changes else 0, revision)
        self.analysed += len(ids)
        self._unsaved += len(ids)
        if known and changes:
            self._unsaved += len(changes.removed)
            kept = ~np.isin(known.postings >> COUNT_BITS, changes.removed)
            ids = np.concatenate([known.ids[~np.isin(known.ids, changes.removed)], ids])
            terms = np.concatenate([known.terms.repeat(np.diff(known.starts))[kept], terms])
            postings = np.concatenate([known.postings[kept], postings])
        order = terms.argsort(kind="stable")  # It takes linear time over what is sorted already.
        terms = terms[order]
        firsts = np.append(True, terms[1:] != terms[:-1])[: len(terms)].nonzero()[0]
        starts = np.append(firsts, len(terms))
        return TermCounts(revision, ids, terms[firsts], starts, postings[order])

    def _analyse(self, after: int, revision: Revision) -> list[Numbers]:
        ids, terms, postings = array("q"), array("q"), array("q")
        with self._progress("Indexing words", None if after else len(self._memory)) as advance:
            for entry in self._memory.entries_between(after, revision.last_id):
                counts = Counter(self._terms_of(entry))
                ids.append(entry.id)
                terms.extend(counts)
                postings.extend(map((entry.id << COUNT_BITS).__or__, counts.values()))
                advance(1)
        return [np.frombuffer(each, np.int64) for each in (ids, terms, postings)]

    def _load(self) -> TermCounts | None:
        saved = self._memory.derived.load_array(self._file)
        if saved is None:
            return None
        revision, parts = unpack_terms(saved)
        return TermCounts(Revision(*revision), *parts)

    def _save(self, counts: TermCounts) -> None:
        parts = counts.ids, counts.terms, counts.starts, counts.postings
        self._memory.derived.save_array(self._file, pack_terms(counts.revision, parts))
        self._unsaved = 0
