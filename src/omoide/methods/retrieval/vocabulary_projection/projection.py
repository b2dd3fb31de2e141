"""Vocabulary projection: Ram et al. (2023), "What Are You Token About?".

    Q = Head(e_q),  P = Head(e_p)

T_q and T_p are the tokens of a question and of its passage, without stop words, punctuation and
special tokens. Ranks are among the whole vocabulary, from 1.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from omoide.models.encoders.arrays import Floats, Ids

# The paper sets no cut-off. Ours: a token is held while it ranks in this share of the vocabulary.
HELD_SHARE = 0.05


def ranks_of(logits: Floats) -> Ids:
    """Each token's rank by its logit. Ties go to the lower id."""
    ranks = np.empty(len(logits), np.int64)
    ranks[np.argsort(-logits, kind="stable")] = np.arange(1, len(logits) + 1)
    return ranks


@dataclass(frozen=True)
class Projected:
    """A question and a passage: where Q and P rank the tokens of either text."""

    in_query: np.ndarray  # whether each token is in T_q
    in_passage: np.ndarray
    by_query: Ids  # its rank in Q
    by_passage: Ids

    @classmethod
    def of(
        cls, query: Collection[int], passage: Collection[int], by_query: Ids, by_passage: Ids
    ) -> "Projected":
        tokens = np.array(sorted({*query, *passage}), np.int64)
        within = np.isin(tokens, list(query)), np.isin(tokens, list(passage))
        return cls(*within, by_query[tokens], by_passage[tokens])

    @property
    def in_both(self) -> np.ndarray:
        both: np.ndarray = self.in_query & self.in_passage
        return both


def overlap(pairs: Sequence[Projected], ks: Sequence[int]) -> dict[str, list[float]]:
    """The share of T_q ∩ T_p, over all pairs, in the top k of Q, of P, and of both at once."""
    q = np.array([rank for each in pairs for rank in each.by_query[each.in_both]])
    p = np.array([rank for each in pairs for rank in each.by_passage[each.in_both]])
    ranks = {"Q": q, "P": p, "both": np.maximum(q, p)}
    return {name: [_mean(its <= k) for k in ks] for name, its in ranks.items()}


def query_prediction(pairs: Sequence[Projected]) -> dict[str, float]:
    """The mean over pairs of mean_{t∈T} 1/rank_P(t), for each T. Empty sets are left out."""
    sets = {
        "passage": [each.by_passage[each.in_passage] for each in pairs],
        "question": [each.by_passage[each.in_query] for each in pairs],
        "both": [each.by_passage[each.in_both] for each in pairs],
        "question only": [each.by_passage[each.in_query & ~each.in_passage] for each in pairs],
    }
    return {name: _mean(_mean(1 / r) for r in ranks if len(r)) for name, ranks in sets.items()}


def expansion(pairs: Sequence[Projected], ks: Sequence[int]) -> list[float]:
    """The share of pairs whose top k of Q has a token of T_p ∖ T_q."""
    added = [each.by_query[each.in_passage & ~each.in_query] for each in pairs]
    return [_mean((ranks <= k).any() for ranks in added) for k in ks]


def _mean(values: Iterable[float | np.bool_]) -> float:
    listed = [float(each) for each in values]
    return float(np.mean(listed)) if listed else np.nan


def last_held_rank(vocabulary: int) -> int:
    return max(1, round(HELD_SHARE * vocabulary))


@dataclass(frozen=True)
class Amnesia:
    """For each group of pairs, the worst rank of a shared token in each pair."""

    by_passage: list[list[int]]
    by_query: list[list[int]]
    skipped: int  # pairs that share no token


def amnesia(pairs: Iterable[tuple[Projected, int]], bounds: Sequence[int]) -> Amnesia:
    """Token amnesia: the worst rank of a shared token, max_{t ∈ T_q∩T_p} rank(t), in P and in Q.

    Each pair comes with its passage's dense rank, by which `bounds` divide the pairs into groups.
    """
    by_passage: list[list[int]] = [[] for _ in range(len(bounds) + 1)]
    by_query: list[list[int]] = [[] for _ in by_passage]
    skipped = 0
    for pair, dense_rank in pairs:
        if pair.in_both.any():
            group = bisect_left(bounds, dense_rank)
            by_passage[group].append(int(pair.by_passage[pair.in_both].max()))
            by_query[group].append(int(pair.by_query[pair.in_both].max()))
        else:
            skipped += 1
    return Amnesia(by_passage, by_query, skipped)
