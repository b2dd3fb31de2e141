"""Which entries hold which terms: their sources' words, and pairs of neighbouring words."""

import threading
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from omoide.memory.memory import Memory, Revision
from omoide.text.words import words

Numbers = NDArray[np.uint64]

FILE_NAME = "postings-2.npy"
_ID_BITS = np.uint64(32)
_ID_MASK = np.uint64((1 << 32) - 1)
_UNSAVED_SHARE = 0.02  # Catching up with fewer changes is cheaper than writing all anew.


def _postings(texts: Sequence[tuple[int, str]]) -> Numbers:
    """term hash · 2³² + id, for each term of each text, unsorted and with repeats."""
    split = [words(text) for _, text in texts]
    ids = np.repeat(np.array([id for id, _ in texts], np.uint64), [len(each) for each in split])
    encoded = (word.encode(errors="replace") for word in chain.from_iterable(split))
    singles = np.fromiter(map(zlib.crc32, encoded), np.uint64, len(ids))
    pairs = (singles[:-1] * np.uint64(0x9E3779B1) + singles[1:]) & _ID_MASK
    together = ids[:-1] == ids[1:]
    return np.concatenate([singles << _ID_BITS | ids, (pairs << _ID_BITS | ids[1:])[together]])


def _sorted_set(numbers: Numbers) -> Numbers:
    numbers.sort()
    return numbers.compress(np.append(True, numbers[1:] != numbers[:-1])[: len(numbers)])


@dataclass(frozen=True)
class Postings:
    revision: Revision
    table: Numbers  # sorted, so each term's entries lie together, by rising id

    @cached_property
    def lengths(self) -> NDArray[np.intp]:
        """The number of distinct terms of each id."""
        return np.bincount((self.table & _ID_MASK).view(np.int64))

    @cached_property
    def entries(self) -> int:
        return int(np.count_nonzero(self.lengths))

    def lists(self, text: str) -> list[Numbers]:
        """For each of a text's terms that any entry holds, its part of the table; rarest first."""
        terms = _sorted_set(_postings([(0, text)]))
        starts = np.searchsorted(self.table, terms)
        ends = np.searchsorted(self.table, terms | _ID_MASK, side="right")
        found = [self.table[start:end] for start, end in zip(starts, ends, strict=True)]
        return sorted(filter(len, found), key=len)


def ids_of(part: Numbers) -> Numbers:
    return part & _ID_MASK


def holds(part: Numbers, ids: Numbers) -> NDArray[np.bool_]:
    """Which of the ids a term's part of the table has."""
    wanted = part[0] & ~_ID_MASK | ids
    held: NDArray[np.bool_] = part.take(np.searchsorted(part, wanted), mode="clip") == wanted
    return held


class PostingsIndex:
    """A memory's postings, caught up with its changes whenever they are asked for."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._lock = threading.Lock()
        self._postings: Postings | None = None
        self._saved_size: int | None = None

    def current(self) -> Postings:
        with self._lock:
            revision = self._memory.revision()
            known = self._postings or self._load()
            if known is None or known.revision != revision:
                known = self._catch_up(known, revision)
            self._postings = known
            return known

    def _load(self) -> Postings | None:
        saved = self._memory.derived.load_array(FILE_NAME)
        if saved is None or saved.dtype != np.uint64 or saved.ndim != 1 or len(saved) < 4:
            return None
        if saved[0] != np.bitwise_xor.reduce(saved[1:]):
            return None
        self._saved_size = len(saved) - 4
        return Postings(Revision(*map(int, saved[1:4])), saved[4:])

    def _catch_up(self, known: Postings | None, revision: Revision) -> Postings:
        changes = known and self._memory.changes_since(known.revision)
        table, after = np.empty(0, np.uint64), 0
        if known and changes:
            table, after = known.table, changes.added_after
            if changes.removed:
                table = table[~np.isin(ids_of(table), np.array(changes.removed, np.uint64))]
        else:
            self._saved_size = None
        pages = self._memory.sources_between(after, revision.last_id)
        added = _sorted_set(np.concatenate([table[:0], *map(_postings, pages)]))
        table = np.insert(table, np.searchsorted(table, added), added) if len(table) else added

        saved = self._saved_size
        if saved is None or abs(len(table) - saved) > _UNSAVED_SHARE * saved:
            body = np.concatenate([np.array([0, *revision], np.uint64), table])
            body[0] = np.bitwise_xor.reduce(body)  # a checksum
            self._memory.derived.save_array(FILE_NAME, body)
            self._saved_size = len(table)
        return Postings(revision, table)
