"""Which entries hold which terms: their sources' words, and pairs of neighbouring words."""

import threading
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from omoide.memory.derived.word_files import POSTINGS
from omoide.memory.memory import Memory, Revision
from omoide.text.segmentation.words import words

Numbers = NDArray[np.uint64]

FILE_NAME = POSTINGS
_ID_BITS = np.uint64(32)
_ID_MASK = np.uint64((1 << 32) - 1)
_UNSAVED_SHARE = 0.02  # Catching up with fewer changes is cheaper than writing all anew.


def _hashes(all_words: Iterable[str]) -> Numbers:
    return np.fromiter((zlib.crc32(each.encode(errors="replace")) for each in all_words), np.uint64)


def _postings(texts: Sequence[tuple[int, str]]) -> Numbers:
    """term hash · 2³² + id, for each term of each text, unsorted and with repeats."""
    split = [words(text) for _, text in texts]
    ids = np.repeat(np.array([id for id, _ in texts], np.uint64), [len(each) for each in split])
    singles = _hashes(chain.from_iterable(split))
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
    lengths: NDArray[np.intp]  # the number of distinct terms of each id

    @cached_property
    def entries(self) -> int:
        return int(np.count_nonzero(self.lengths))

    def lists(self, text: str) -> list[Numbers]:
        """For each of a text's terms that any entry holds, its part of the table; rarest first."""
        return sorted(filter(len, self._lists(_sorted_set(_postings([(0, text)])))), key=len)

    def has_all(self, wanted: Sequence[str]) -> bool:
        """Whether one entry holds all of these words."""
        if not wanted:
            return self.entries > 0
        rarest, *others = sorted(self._lists(_hashes(wanted) << _ID_BITS), key=len)
        ids = ids_of(rarest)
        for each in others:
            ids = ids[holds(each, ids)] if len(ids) else ids
        return len(ids) > 0

    def _lists(self, terms: Numbers) -> list[Numbers]:
        starts = np.searchsorted(self.table, terms)
        ends = np.searchsorted(self.table, terms | _ID_MASK, side="right")
        return [self.table[start:end] for start, end in zip(starts, ends, strict=True)]


def ids_of(part: Numbers) -> Numbers:
    return part & _ID_MASK


def _lengths(table: Numbers, last_id: int) -> NDArray[np.intp]:
    return np.bincount(ids_of(table).view(np.int64), minlength=last_id + 1)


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
            known = self._postings or self._load()
            revision = self._memory.revision()  # Only now, or a file just saved could be newer.
            if known is None or known.revision != revision:
                known = self._catch_up(known, revision)
            self._postings = known
            return known

    def _load(self) -> Postings | None:
        saved = self._memory.derived.load_array(FILE_NAME)
        if saved is None:
            return None
        revision, table = Revision(*map(int, saved[:3])), saved[3:]
        self._saved_size = len(table)
        return Postings(revision, table, _lengths(table, revision.last_id))

    def _catch_up(self, known: Postings | None, revision: Revision) -> Postings:
        changes = known and self._memory.changes_since(known.revision)
        table, after = np.empty(0, np.uint64), 0
        lengths = np.zeros(revision.last_id + 1, np.intp)
        if known and changes:
            table, after = known.table, changes.added_after
            lengths[: after + 1] = known.lengths
            if removed := [each for each in changes.removed if each <= after]:
                lengths[removed] = 0
                table = table[(lengths > 0)[ids_of(table).view(np.int64)]]
        else:
            self._saved_size = None
        pages = self._memory.sources_between(after, revision.last_id)
        added = _sorted_set(np.concatenate([table[:0], *map(_postings, pages)]))
        table = np.insert(table, np.searchsorted(table, added), added) if len(table) else added

        saved = self._saved_size
        if saved is None or abs(len(table) - saved) > _UNSAVED_SHARE * saved:
            body = np.concatenate([np.array(revision, np.uint64), table])
            self._memory.derived.save_array(FILE_NAME, body)
            self._saved_size = len(table)
        return Postings(revision, table, lengths + _lengths(added, revision.last_id))
