"""Token amnesia (Ram et al., 2023): a vector can lose an important token of its own text.

For passages that BM25 finds, max_{t ∈ T_q∩T_p} rank_P(t), and likewise rank_Q, by how dense
retrieval ranks them.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from omoide.methods.retrieval.vocabulary_projection.projection import Projected

# The paper sets no cut-off. Ours: a token is held while it ranks in this share of the vocabulary.
HELD_SHARE = 0.05


def last_held_rank(vocabulary: int) -> int:
    return max(1, round(HELD_SHARE * vocabulary))


@dataclass(frozen=True)
class Amnesia:
    """For each group, its pairs' worst ranks."""

    by_passage: list[list[int]]
    by_query: list[list[int]]
    skipped: int  # pairs that share no token


def amnesia(pairs: Iterable[tuple[Projected, int]], bounds: Sequence[int]) -> Amnesia:
    """Each pair has its passage's dense rank. A group ends at each bound, and one more follows."""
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
