import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from omoide.methods.subwords.lattice import IMPOSSIBLE, NO_EDGE, Trie, best_ends, log_marginal
from omoide.models.tensors import padded

TEXTS = st.lists(st.text("abc", min_size=1, max_size=10), min_size=1, max_size=4)
PIECES = st.sets(st.text("abc", min_size=2, max_size=4), max_size=25)


def lattice(texts, longer, letters="abc"):
    ids = {piece: id for id, piece in enumerate([*letters, *sorted(longer)], 4)}
    edges = Trie(ids).edges(padded([[ids[c] for c in text] for text in texts], 1))
    scores = -3 * torch.rand(edges.shape, generator=torch.Generator().manual_seed(0)).double()
    return ids, edges, scores.masked_fill(edges == NO_EDGE, IMPOSSIBLE)


def segmentations(text, pieces, start=0):
    """Each as its edges."""
    if start == len(text):
        yield []
    for end in range(start + 1, len(text) + 1):
        if text[start:end] in pieces:
            yield from ([(start, end), *rest] for rest in segmentations(text, pieces, end))


@given(TEXTS, PIECES)
def test_the_edges_are_the_pieces_of_each_text(texts, longer):
    ids, edges, _ = lattice(texts, longer)
    for text, row in zip(texts, edges.tolist(), strict=True):
        for start in range(len(text)):
            ends = range(start + 1, start + 1 + edges.shape[2])
            wanted = [ids.get(text[start:e], NO_EDGE) if e <= len(text) else NO_EDGE for e in ends]
            assert row[start] == wanted


@given(TEXTS, PIECES)
def test_marginal_and_viterbi_equal_brute_force_in_a_padded_batch(texts, longer):
    ids, _, scores = lattice(texts, longer)
    lengths = torch.tensor(list(map(len, texts)))
    marginals, ends = log_marginal(scores, lengths), best_ends(scores, lengths)
    for row, text in enumerate(texts):
        paths = {
            tuple(k for _, k in path): sum(float(scores[row, j, k - j - 1]) for j, k in path)
            for path in segmentations(text, ids)
        }
        assert marginals[row] == pytest.approx(math.log(sum(map(math.exp, paths.values()))))
        best = tuple(ends[row].nonzero()[:, 0].tolist())
        assert paths[best] == pytest.approx(max(paths.values()))
        assert paths[best] <= marginals[row] + 1e-9


def test_cat_has_three_segmentations():
    _, edges, _ = lattice(["cat"], {"ca", "at"}, "cat")
    scores = torch.where(edges == NO_EDGE, IMPOSSIBLE, math.log(1 / 6))
    assert log_marginal(scores, torch.tensor([3])).exp() / 6 == pytest.approx(13 / 1296)


@given(TEXTS, PIECES)
def test_gradients_are_posteriors_that_sum_to_one_over_each_character(texts, longer):
    _, _, scores = lattice(texts, longer)
    log_marginal(scores.requires_grad_(), torch.tensor(list(map(len, texts)))).sum().backward()
    for text, row in zip(texts, scores.grad, strict=True):
        for place in range(scores.shape[1]):
            covering = sum(float(row[j, place - j :].sum()) for j in range(place + 1))
            assert covering == pytest.approx(float(place < len(text)))
