"""The layout of the saved word indexes. Each is one array, which starts with its revision."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

POSTINGS = "postings-2.npy"  # then term hash · 2³² + id, sorted
TERMS_PREFIX = "terms-2-"  # then the numbers of entries and of terms, and the four parts
COUNT_BITS = 32

Numbers = NDArray[Any]


def pack_terms(revision: Sequence[int], parts: Sequence[Numbers]) -> Numbers:
    """`parts` are the ids, the terms, their starts, and the postings: id · 2³² + count."""
    header = np.array([*revision, len(parts[0]), len(parts[1])], np.int64)
    return np.concatenate([header, *parts])


def unpack_terms(saved: Numbers) -> tuple[list[int], list[Numbers]]:
    *revision, entries, terms = saved[:5].tolist()
    return revision, np.split(saved[5:], np.cumsum([entries, terms, terms + 1]))


def terms_of_only(saved: Numbers, ids: Sequence[int]) -> Numbers:
    revision, (held, terms, starts, postings) = unpack_terms(saved)
    kept = np.isin(postings >> COUNT_BITS, ids)
    terms, starts = np.unique(terms.repeat(np.diff(starts))[kept], return_index=True)
    parts = held[np.isin(held, ids)], terms, np.append(starts, kept.sum()), postings[kept]
    return pack_terms(revision, parts)


def postings_of_only(saved: Numbers, ids: Sequence[int]) -> Numbers:
    table = saved[3:]
    return np.concatenate([saved[:3], table[np.isin(table.astype(np.uint32), ids)]])
