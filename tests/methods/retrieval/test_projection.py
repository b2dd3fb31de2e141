import numpy as np
import pytest

from omoide.methods.retrieval.vocabulary_projection.projection import (
    Amnesia,
    Projected,
    amnesia,
    expansion,
    overlap,
    query_prediction,
    ranks_of,
)

Q = ranks_of(np.array([9.0, 7, 8, 1, 1]))
P = ranks_of(np.array([2.0, 5, 1, 9, 3]))
PAIR = Projected.of({0, 1, 4}, {0, 1, 2}, Q, P)
APART = Projected.of({4}, {3}, Q, P)


def test_ranks_start_at_one_and_ties_go_by_id():
    assert (Q.tolist(), P.tolist()) == ([1, 3, 2, 4, 5], [4, 2, 5, 1, 3])


def test_the_three_analyses_by_hand():
    assert overlap([PAIR, APART], [1, 2, 3, 4]) == {
        "Q": [0.5, 0.5, 1, 1],
        "P": [0, 0.5, 0.5, 1],
        "both": [0, 0, 0.5, 1],
    }
    assert query_prediction([PAIR, APART]) == pytest.approx(
        {
            "passage": ((1 / 4 + 1 / 2 + 1 / 5) / 3 + 1) / 2,
            "question": ((1 / 4 + 1 / 2 + 1 / 3) / 3 + 1 / 3) / 2,
            "both": (1 / 4 + 1 / 2) / 2,
            "question only": 1 / 3,
        }
    )
    assert expansion([PAIR, APART], [1, 2, 4]) == [0, 0.5, 1]


def test_coverage_never_falls_as_k_grows():
    random, ks = np.random.default_rng(0), range(1, 31)
    pairs = [
        Projected.of(*random.integers(30, size=(2, 9)), *map(ranks_of, random.random((2, 30))))
        for _ in range(20)
    ]
    for shares in *overlap(pairs, ks).values(), expansion(pairs, ks):
        assert shares == sorted(shares)
        assert shares[0] < shares[-1] == 1


def test_amnesia_groups_the_worst_ranks_and_counts_empty_intersections():
    pairs = [(PAIR, 5), (APART, 1), (PAIR, 6), (Projected.of({3}, {3}, Q, P), 2)]
    assert amnesia(pairs, [1, 5]) == Amnesia([[], [4, 1], [4]], [[], [3, 4], [3]], skipped=1)
