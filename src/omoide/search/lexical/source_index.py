"""The terms of fuzzy matching: the words and bigrams of a source, each counted once."""

import zlib
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from omoide.memory.database import Revision
from omoide.memory.derived.postings import COUNT_BITS, FUZZY_FILE, Numbers, Postings
from omoide.memory.memory import Memory
from omoide.search.lexical.inverted_index import InvertedIndex
from omoide.text.segmentation.words import words

Packed = NDArray[np.uint64]  # term hash · 2³² + entry id, which sorts far faster than two arrays

_HALF = 32  # bits


def source_index(memory: Memory) -> InvertedIndex:
    def analyse(known: Postings | None, revision: Revision) -> Postings:
        after = known.revision.last_id if known else 0
        ids: list[int] = []
        parts = [np.empty(0, np.uint64)]
        for page in memory.sources_between(after, revision.last_id):
            ids += (id for id, _ in page)
            parts.append(_packed_terms(page))
        packed = _sorted_set(np.concatenate(parts))
        parts.clear()  # They are as large as the index.
        terms, postings = (packed >> _HALF).view(np.int64), packed.view(np.int64)
        postings <<= COUNT_BITS
        postings |= 1
        return Postings.of(revision, np.array(ids, np.int64), terms, postings)

    return InvertedIndex(memory, FUZZY_FILE, analyse)


def query_lists(index: Postings, text: str) -> list[Numbers]:
    """The posting lists of those terms of a text that any entry holds, rarest first."""
    terms = _sorted_set(_packed_terms([(0, text)])) >> _HALF
    return sorted(filter(len, index.lists(terms.view(np.int64))), key=len)


def has_all(index: Postings, wanted: Sequence[str]) -> bool:
    """Whether one entry holds all of these words."""
    if not wanted:
        return index.nonempty > 0
    rarest, *others = sorted(index.lists(_hashes(wanted).view(np.int64)), key=len)
    ids = rarest >> COUNT_BITS
    for each in others:
        ids = ids[holds(each, ids)] if len(ids) else ids
    return len(ids) > 0


def holds(postings: Numbers, ids: Numbers) -> NDArray[np.bool_]:
    """Which of the entries are in a posting list."""
    wanted = ids << COUNT_BITS | 1
    held: NDArray[np.bool_] = postings.take(postings.searchsorted(wanted), mode="clip") == wanted
    return held


def _hashes(all_words: Iterable[str]) -> Packed:
    return np.fromiter((zlib.crc32(each.encode(errors="replace")) for each in all_words), np.uint64)


def _packed_terms(texts: Sequence[tuple[int, str]]) -> Packed:
    """Each term of each text with the text's id, unsorted and with repeats."""
    split = [words(text) for _, text in texts]
    ids = np.repeat(np.array([id for id, _ in texts], np.uint64), [len(each) for each in split])
    unigrams = _hashes(chain.from_iterable(split))
    bigrams = unigrams[:-1] * 0x9E3779B1 + unigrams[1:]
    together = ids[:-1] == ids[1:]
    return np.concatenate([unigrams << _HALF | ids, (bigrams << _HALF | ids[1:])[together]])


def _sorted_set(numbers: Packed) -> Packed:
    numbers.sort()
    return numbers.compress(np.append(True, numbers[1:] != numbers[:-1])[: len(numbers)])
