"""A back-off n-gram model as sorted arrays, one level for each order.

    log p(w|h) = stored(hw)                   if hw is listed
               = backoff(h) + log p(w|h′)     otherwise, where h′ is h without its oldest token

Tokens are the ids below `vocabulary`. The id `vocabulary` itself starts each sentence, and is only
ever context. Logarithms are to base 10, as in ARPA files.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Logs = NDArray[np.float64]

ABSENT = -1


@dataclass(frozen=True)
class Level:
    """The n-grams of one order, each keyed by (its context's row a level down) · width + token."""

    keys: Ids  # sorted, so that each context's successors lie together
    log_probs: Logs
    backoffs: Logs

    def rows(self, keys: Ids) -> Ids:
        if not len(self.keys):
            return np.full(len(keys), ABSENT)
        places = np.searchsorted(self.keys, keys)
        return np.where(self.keys.take(places, mode="clip") == keys, places, ABSENT)


@dataclass(frozen=True)
class NgramModel:
    levels: Sequence[Level]  # The first has a row for every id.

    @property
    def width(self) -> int:
        return len(self.levels[0].keys)

    @property
    def vocabulary(self) -> int:
        return self.width - 1

    def log_probs(self, sentences: Iterable[Sequence[int]]) -> Logs:
        """The log-probability of each token of the sentences, in one array."""
        tokens = joined(sentences, self.vocabulary)
        is_start = tokens == self.vocabulary
        rows, result = tokens, self.levels[0].log_probs[tokens]
        for lower, level in pairwise(self.levels):
            contexts = np.where(is_start, ABSENT, np.roll(rows, 1))
            rows = level.rows(contexts * self.width + tokens)  # No key is negative.
            result[contexts != ABSENT] += lower.backoffs[contexts[contexts != ABSENT]]
            result[rows != ABSENT] = level.log_probs[rows[rows != ABSENT]]
        return result.compress(~is_start)

    def next_log_probs(self, histories: Ids, base: float = 10) -> NDArray[np.float32]:
        """[count, vocabulary], of the token that follows each of `histories` [count, order − 1].

        A history may hold the start symbol, and ABSENT for a token that is not known.
        """
        scale = 1 / math.log(base, 10)
        backoffs = np.zeros(len(histories))  # of all longer contexts
        listed = []
        for length in range(len(self.levels) - 1, 0, -1):
            level, contexts = self.levels[length], self.rows_of(histories[:, -length:])
            (seen,) = np.nonzero(contexts != ABSENT)
            firsts = np.searchsorted(level.keys, contexts[seen] * self.width)
            counts = np.searchsorted(level.keys, (contexts[seen] + 1) * self.width) - firsts
            owners = seen.repeat(counts)
            rows = np.arange(len(owners)) + (firsts - counts.cumsum() + counts).repeat(counts)
            values = scale * (level.log_probs[rows] + backoffs[owners])
            listed.append((owners, level.keys[rows] % self.width, values))
            backoffs[seen] += self.levels[length - 1].backoffs[contexts[seen]]
        # The one pass over the whole table; all else touches only the listed successors.
        unigrams = (scale * self.levels[0].log_probs[: self.vocabulary]).astype(np.float32)
        result = unigrams + (scale * backoffs).astype(np.float32)[:, None]
        for owners, tokens, values in reversed(listed):
            result[owners, tokens] = values
        return result

    def rows_of(self, ngrams: Ids) -> Ids:
        """The row of each of the n-grams [count, n] in its level, or ABSENT."""
        rows = ngrams[:, 0]
        for level, tokens in zip(self.levels[1:], ngrams.T[1:], strict=False):
            rows = level.rows(rows * self.width + tokens)
        return rows


def joined(sentences: Iterable[Sequence[int]], start: int) -> Ids:
    return np.fromiter((token for each in sentences for token in (start, *each)), np.int64)
