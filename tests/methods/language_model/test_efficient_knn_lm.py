import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny_causal import prose

from omoide import Completer, EfficientKnnLM, KnnLM
from omoide.core.progress import silent
from omoide.methods.language_model.efficient_knn_lm import pruning
from omoide.methods.language_model.efficient_knn_lm.adaptor import Adaptor, train_adaptor
from omoide.methods.language_model.efficient_knn_lm.reduction import (
    PRUNINGS,
    Reduction,
    principal_axes,
)
from omoide.search.datastore.passage_store import PassageStore

(NEW,) = prose(1, words=150, seed=1)


def keys(count, seed=0):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((count, 6)).astype(np.float16), rng.integers(0, 3, count)


@pytest.mark.parametrize("prune", [pruning.by_merging, pruning.by_clusters])
@given(count=st.integers(1, 200), seed=st.integers(0, 9))
def test_each_tokens_weight_is_conserved(prune, count, seed):
    states, tokens = keys(count, seed)
    pruned = prune(states, tokens, silent)
    assert np.bincount(tokens[pruned.rows], pruned.weights).tolist() == np.bincount(tokens).tolist()
    assert count < 150 or len(pruned.rows) < count / 2


def test_merging_moves_no_key_and_clusters_keep_their_mean():
    states, tokens = keys(300)
    merged, clustered = (
        p(states, tokens, silent) for p in (pruning.by_merging, pruning.by_clusters)
    )
    assert (merged.states == states[merged.rows]).all()
    mean = np.average(clustered.states, axis=0, weights=clustered.weights)
    assert mean == pytest.approx(states.mean(0, dtype=float), abs=0.05)


def test_rank_pruning_drops_what_nothing_retrieves():
    states, _ = keys(100)
    states[7] = 50
    assert pruning.by_rank(states, 99, silent).rows.tolist() == [n for n in range(100) if n != 7]


def test_full_rank_pca_keeps_distances_and_a_short_one_keeps_the_widest_axes():
    states = (keys(200)[0] * [1, 9, 1, 1, 5, 1]).astype(np.float16)
    points = torch.tensor(states).float()
    turned = points @ principal_axes(states, 6)
    torch.testing.assert_close(torch.pdist(turned), torch.pdist(points), atol=1e-3, rtol=0)
    kept = principal_axes(states, 2).square().sum(1)
    assert kept.tolist() == pytest.approx([0, 1, 0, 0, 1, 0], abs=0.02)


def test_the_adaptor_learns_where_the_memory_helps():
    features = torch.randn(1500, 8, generator=torch.Generator().manual_seed(0))
    helps = features[:, 0] > 0
    numbers = train_adaptor(features, helps * 0.9, torch.full([1500], -3.0))
    assert ((Adaptor.of(8, numbers)(features)[:, 0] > 0) == helps).float().mean() > 0.9


@pytest.fixture
def made(checkpoint, passages_of, jsonl):
    memory = passages_of()
    memory.add_file(jsonl({"text": text} for text in prose(90, words=20, seed=2)))
    return lambda method: Completer(memory, model=checkpoint("gpt2"), method=method)


def test_with_nothing_left_out_it_is_knn_lm(made):
    whole = EfficientKnnLM(k=16, dimensions=32, pruning="none", skipping="random", skip=0)
    mixing = whole.mixer(made(whole).resources).start([])
    plain = KnnLM(16, mixing.tau, mixing.lambda_.args[0])
    scores = [made(method).perplexity(NEW).perplexity for method in (whole, plain)]
    assert scores[0] == pytest.approx(scores[1], rel=0.01)


@pytest.mark.parametrize("skipping", ["learned", "random"])
def test_the_share_to_skip_is_not_searched(skipping, made, monkeypatch):
    searched, search = [], PassageStore.search

    def counting(store, states, k):
        searched.append(states.shape[1])
        return search(store, states, k)

    monkeypatch.setattr(PassageStore, "search", counting)
    for skip in (0, 0.5, 1):
        completer = made(EfficientKnnLM(k=16, skipping=skipping, skip=skip))
        completer.index()
        searched.clear()
        tokens = completer.perplexity(NEW).tokens
        assert sum(searched) / tokens == pytest.approx(1 - skip, abs=0.15 if skip == 0.5 else 0)


@pytest.mark.parametrize("kind", PRUNINGS)
def test_an_addition_is_seen_without_pruning_anew(kind, made, monkeypatch):
    method = EfficientKnnLM(k=1, dimensions=16, pruning=kind, skipping="random", skip=0)
    made(method).index()
    monkeypatch.delattr(Reduction, "make")
    completer = made(method)
    entry = completer.memories[0].add_text("Quark 0123456789 jqvxz")
    assert completer.complete("Quark 0123456789", max_length=1).entries == (entry,)
    monkeypatch.undo()  # A removal deletes the pruned keys, since they would hold its text.
    completer.memories[0].remove(entry.id)
    assert "jqvxz" not in completer.complete("Quark 0123456789").text


@pytest.mark.parametrize("kind", ["none", "merging", "k-means"])
def test_every_live_key_is_spoken_for_after_removing_and_adding_again(kind, made):
    method = EfficientKnnLM(pruning=kind, skipping="random")
    completer = made(method)
    (memory,), store_loader = completer.memories, method.mixer(completer.resources).store_loader
    (entry,) = memory.get([1])
    for change in (lambda: None, lambda: memory.remove(1), lambda: memory.add_text(entry.text)):
        change()
        (shard,) = store_loader.current().shards
        assert shard.weights[shard.owners > 0].sum() == (shard.owners > 0).sum()
