"""The data of an inverted index: for each term, the entries that hold it, and how often."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from omoide.memory.database import Revision

Numbers = NDArray[np.int64]
Floats = NDArray[np.float64]

FUZZY_FILE = "postings-3.npy"  # the index of fuzzy matching
LEXICON_FILE = "lexicon-1.npy"  # the index of words and their alignment links
TERMS_PREFIX = "terms-2-"  # The name of a search method's analyser follows.
COUNT_BITS = 32
COUNT_MASK = (1 << COUNT_BITS) - 1

_SLICE = 1 << 15  # postings handled at once, so that they stay in the processor's cache
_HEADER = 5  # numbers in a file before its arrays: the revision, and the sizes of two of them


@dataclass(frozen=True)
class Postings:
    """Posting lists in compressed sparse row form. A posting is entry id · 2³² + term frequency."""

    revision: Revision  # of the memory that they describe
    ids: Numbers  # [entries], including those that hold no term
    terms: Numbers  # [terms], hashed and sorted
    starts: Numbers  # [terms + 1], where each term's list begins in `postings`
    postings: Numbers  # by term, and then by id
    lengths: Floats  # [revision.last_id + 1], the number of terms in each entry

    @classmethod
    def of(cls, revision: Revision, ids: Numbers, terms: Numbers, postings: Numbers) -> Self:
        """Build the lists from postings that are in order, and the term of each."""
        firsts = np.append(True, terms[1:] != terms[:-1])[: len(terms)].nonzero()[0]
        starts = np.append(firsts, len(terms))
        return cls(revision, ids, terms[firsts], starts, postings, _lengths(revision, postings))

    @classmethod
    def from_array(cls, saved: Numbers) -> Self:
        number, token, last_id, id_count, term_count = saved[:_HEADER].tolist()
        revision, sizes = (
            Revision(number, token, last_id),
            [id_count, term_count, term_count + 1],
        )
        ids, terms, starts, postings = np.split(saved[_HEADER:], np.cumsum(sizes))
        return cls(revision, ids, terms, starts, postings, _lengths(revision, postings))

    def to_array(self) -> Numbers:
        header = np.array([*self.revision, len(self.ids), len(self.terms)], np.int64)
        return np.concatenate([header, self.ids, self.terms, self.starts, self.postings])

    @cached_property
    def nonempty(self) -> int:
        """The number of entries that hold a term."""
        return int(np.count_nonzero(self.lengths))

    def lists(self, terms: Numbers) -> list[Numbers]:
        """The posting list of each term, which is empty for an unknown one."""
        starts, ends = self._bounds(terms)
        return [self.postings[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]

    def df(self, terms: Numbers) -> Numbers:
        """The document frequency of each term."""
        starts, ends = self._bounds(terms)
        return ends - starts

    def without(self, removed: Collection[int] | Numbers) -> "Postings":
        """The lists without some entries, and without the terms that only those held."""
        is_removed = np.isin(np.arange(len(self.lengths)), np.asarray(removed))
        if not is_removed.any():
            return self
        gone = is_removed[self.postings >> COUNT_BITS].nonzero()[0]
        starts = self.starts - gone.searchsorted(self.starts)
        is_used = np.diff(starts) > 0
        return Postings(
            self.revision,
            self.ids[~is_removed[self.ids]],
            self.terms[is_used],
            starts[np.append(is_used, True)],
            np.delete(self.postings, gone),
            np.where(is_removed, 0, self.lengths),
        )

    def extended(self, new: "Postings") -> "Postings":
        """Merge in the lists of later entries, whose postings go at the ends of ours."""
        starts, ends = self._bounds(new.terms)
        is_unknown, counts = starts == ends, np.diff(new.starts)
        places = self.terms.searchsorted(new.terms[is_unknown])
        terms = np.insert(self.terms, places, new.terms[is_unknown])
        df = np.insert(np.diff(self.starts), places, 0)
        df[terms.searchsorted(new.terms)] += counts
        return Postings(
            new.revision,
            np.append(self.ids, new.ids),
            terms,
            np.append(0, df.cumsum()),
            np.insert(self.postings, ends.repeat(counts), new.postings),
            np.append(self.lengths, new.lengths[len(self.lengths) :]),
        )

    def _bounds(self, terms: Numbers) -> tuple[Numbers, Numbers]:
        starts = self.starts.take(self.terms.searchsorted(terms))
        return starts, self.starts.take(self.terms.searchsorted(terms, "right"))


def _lengths(revision: Revision, postings: Numbers) -> Floats:
    lengths = np.zeros(revision.last_id + 1, np.int64)
    for part in np.split(postings, range(_SLICE, len(postings), _SLICE)):
        np.add.at(lengths, part >> COUNT_BITS, part & COUNT_MASK)
    return lengths.astype(np.float64)
