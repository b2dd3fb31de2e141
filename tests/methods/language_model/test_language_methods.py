"""`cache`, `knn-lm` and `gated` on a causal model."""

from collections import Counter

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny_causal import prose

from omoide import Cache, Completer, EfficientKnnLM, KnnLM, OmoideError
from omoide.core.seams import Prediction
from omoide.decoding.scoring import forced, predictions
from omoide.methods.language_model.cache import CacheMixing
from omoide.methods.language_model.gated.gate import LMGate
from omoide.methods.language_model.gated.method import GatedLM
from omoide.methods.language_model.shared.history import History
from omoide.methods.language_model.shared.tuning import Tuned, held_out_runs
from omoide.methods.mixing.interpolation import fit_mixture_weights, mix_in
from omoide.methods.registry import with_options

PASSAGES = prose(6)
(NEW,) = prose(1, words=30, seed=1)
METHODS = [
    pytest.param(GatedLM(), id="gated"),
    Cache(weight=0.3),
    KnnLM(),
    KnnLM(cache=True, cache_weight=0.3),
    EfficientKnnLM(pruning="merging", skipping="random"),
]


@pytest.fixture
def completer(checkpoint, passages_of):
    memory = passages_of(PASSAGES)
    return lambda method, memory=memory: Completer(memory, model=checkpoint("gpt2"), method=method)


def mixed(completer, method, sequence):
    resources = completer.resources
    mixing = method.mixer(resources).start([forced(sequence)])
    with resources.model.running():
        return [mixing.step(p, output) for p, output, _ in predictions(resources.model, sequence)]


@pytest.mark.parametrize("method", METHODS, ids=repr)
def test_probabilities_sum_to_one_and_ignore_later_tokens(method, completer):
    """The memory has fewer keys than k."""
    made = completer(method)
    sequence = made.resources.model.sequence(NEW)
    (whole,), (changed,) = (mixed(made, method, s) for s in (sequence, [*sequence[:20], 7, 8, 9]))
    sums = whole.log_probs.exp().sum(-1)
    torch.testing.assert_close(sums, torch.ones_like(sums), atol=1e-4, rtol=0)
    torch.testing.assert_close(
        whole.log_probs[:, :20], changed.log_probs[:, :20], atol=1e-3, rtol=0
    )


@pytest.mark.parametrize("method", METHODS, ids=repr)
def test_the_control_does_not_depend_on_the_memory(method, completer, passages_of):
    text = f"{NEW} {NEW}"
    unrelated = completer(method).perplexity(text)
    holding = completer(method, passages_of([NEW], "holding")).perplexity(text)
    assert holding.control_perplexity == unrelated.control_perplexity
    if isinstance(method, GatedLM | Cache) or getattr(method, "cache", False):
        assert unrelated.control_perplexity < 0.9 * unrelated.plain_perplexity
    else:
        assert unrelated.control_perplexity == unrelated.plain_perplexity


@pytest.mark.parametrize("method", [Cache(weight=0.3), KnnLM(cache=True, cache_weight=0.3)])
def test_the_control_of_a_cache_is_that_cache_with_no_memory(method, completer):
    alone = completer(Cache(weight=0.3), None).perplexity(NEW)
    assert completer(method).perplexity(NEW).control_perplexity == alone.perplexity


@pytest.mark.parametrize("method", METHODS, ids=repr)
def test_with_no_memory_the_control_is_the_result(method, completer):
    score = completer(method, None).perplexity(NEW)
    assert score.control_perplexity == score.perplexity


def test_the_gates_control_sums_to_one_and_ignores_later_tokens(completer):
    resources = completer(GatedLM()).resources
    mixer, sequence = GatedLM().mixer(resources), resources.model.sequence(NEW)
    with resources.model.running():
        whole, changed = (
            mixer.control().step(*next(predictions(resources.model, each))[:2]).log_probs
            for each in (sequence, [*sequence[:20], 7, 8, 9])
        )
    torch.testing.assert_close(whole.exp().sum(-1), torch.ones(whole.shape[:2]), atol=1e-4, rtol=0)
    torch.testing.assert_close(whole[:, :20], changed[:, :20], atol=1e-3, rtol=0)


@pytest.mark.parametrize("method", METHODS, ids=repr)
def test_steps_of_any_size_give_the_same_scores(method, completer):
    resources = completer(method).resources
    sequence = resources.model.sequence(NEW)
    (whole,) = mixed(completer(method), method, sequence)
    ((seen, output, _),) = predictions(resources.model, sequence)
    mixing = method.mixer(resources).start([forced(sequence)])
    mixing.read(seen.states[:, :5])
    for position in range(5, len(sequence) - 3):
        own = slice(position, position + 3)
        drafted = Prediction(seen.log_probs[:, own], seen.states[:, own])
        scores = mixing.step(drafted, output[:, : position + 2])
        mixing.rewind(2)
        torch.testing.assert_close(scores.log_probs, whole.log_probs[:, own], atol=1e-3, rtol=0)


@pytest.mark.parametrize("method", [KnnLM(weight=0), Cache(weight=0), EfficientKnnLM(skip=1)])
def test_no_weight_gives_the_plain_model(method, completer):
    score = completer(method).perplexity(NEW)
    assert score.perplexity == score.plain_perplexity


def test_a_stored_context_retrieves_itself(completer):
    made = completer(method := KnnLM(k=4))
    sequence = [*made.resources.model.sequence(PASSAGES[2]), made.resources.model.info.end]
    (scores,) = mixed(made, method, sequence)
    assert scores.neighbours.tokens[0, 3:, 0].tolist() == sequence[4:]
    assert scores.neighbours.distances[0, :, 0].max() < 1e-3


def test_knn_lm_is_its_formula(completer):
    made = completer(method := KnnLM(k=5, tau=3.0, weight=0.4))
    sequence = made.resources.model.sequence(NEW)
    (scores,), ((plain, _, _),) = (
        mixed(made, method, sequence),
        predictions(made.resources.model, sequence),
    )
    logged = method.mixer(made.resources).store_loader.current().shards[0].logged
    for position, query in enumerate(plain.states[0]):
        distances, rows = (
            (torch.tensor(logged.states) - query).square().sum(1).topk(5, largest=False)
        )
        expected = 0.6 * plain.log_probs[0, position].exp()
        for row, share in zip(rows, (-distances / 3).softmax(0), strict=True):
            expected[logged.rows["token"][row]] += 0.4 * share
        torch.testing.assert_close(scores.log_probs[0, position].exp(), expected, atol=1e-4, rtol=0)


@given(st.lists(st.integers(-1, 4), min_size=1, max_size=40), st.integers(1, 12))
def test_without_theta_the_cache_gives_its_windows_frequencies(tokens, size):
    mixing = CacheMixing(History(size), 0.0, 0.5)
    mixing.read(torch.randn(1, len(tokens), 3))
    uniform = Prediction(torch.full((1, 1, 5), 0.2).log(), torch.randn(1, 1, 3))
    found = mixing.step(uniform, torch.tensor([tokens])).log_probs.exp()[0, 0]
    counts = Counter(token for token in tokens[-size:] if token >= 0)  # -1 is padding
    expected = [0.1 + 0.5 * counts[t] / counts.total() if counts else 0.2 for t in range(5)]
    assert found.tolist() == pytest.approx(expected, abs=1e-5)


def test_a_history_outlives_its_buffer_and_follows_its_rows():
    history, states = History(3), torch.arange(1200.0).view(2, 600, 1)
    for part in states.split(7, 1):
        history.add(part)
    history.reorder([1, 1, 0])
    history.rewind(2)
    past = history.past(torch.arange(597).expand(3, -1), 1)
    assert past.states[..., 0].tolist() == [[1194, 1195, 1196]] * 2 + [[594, 595, 596]]
    assert past.tokens[0, 0].tolist() == [594, 595, 596]


def test_the_cache_starts_afresh_in_each_document(completer):
    made = completer(Cache(weight=0.3), None)
    assert made.perplexity([NEW, NEW]).perplexity == pytest.approx(made.perplexity(NEW).perplexity)
    repeated = made.perplexity(f"{PASSAGES[0]} {PASSAGES[0]}")
    assert repeated.perplexity < repeated.plain_perplexity


@given(st.lists(st.tuples(st.integers(0, 5), st.floats(0, 0.1)), min_size=1, max_size=10))
def test_mixing_in_is_a_sum_of_probabilities(suggestions):
    model = torch.arange(6.0).softmax(0)
    tokens, weights = (torch.tensor([[column]]) for column in zip(*suggestions, strict=True))
    expected = model * (1 - weights.sum())
    for token, weight in suggestions:
        expected[token] += weight
    torch.testing.assert_close(
        mix_in(model.log()[None, None], tokens, weights).exp()[0, 0], expected
    )


def test_the_best_weights_are_found_and_given_ones_are_kept():
    model, *others = torch.eye(3).repeat_interleave(torch.tensor([5, 3, 2]), 1)
    assert fit_mixture_weights(model, torch.stack(others), [None, None])[1] == pytest.approx(
        [0.3, 0.2]
    )
    assert fit_mixture_weights(model, torch.stack(others), [None, 0.6])[1] == pytest.approx(
        [0.15, 0.6]
    )


@pytest.fixture
def unrelated(jsonl):
    """Passages that say nothing of each other, but for their few words."""
    return jsonl({"text": text} for text in prose(90, words=20, seed=2))


def test_tuning_never_meets_the_text_that_it_scores(completer, unrelated):
    made = completer(method := KnnLM(k=8), unrelated)
    runs = held_out_runs(made.resources)
    assert len(runs) > 5
    for run in runs:
        text = made.resources.model.tokenizer.addition([], run.sequence)
        assert {entry.id for entry in made.memories[0] if entry.text in text} <= set(run.hidden)
    mixing = method.mixer(made.resources).start([])
    assert mixing.weight != 0.25
    assert mixing.weight < 0.9, "with its own keys in sight, it would trust them blindly"


def test_a_memory_tunes_once_and_again_when_it_has_drifted(completer, passages_of):
    made, calls = completer("gated", passages_of(prose(8), "drifting")), []

    def current():
        return Tuned(made.resources, "count", lambda: calls.append(1) or len(calls)).current()

    assert [current(), current()] == [1, 1]
    made.memories[0].add_text("One more.")
    assert current() == 1
    made.memories[0].remove(1, 2)
    assert current() == 2
    made.memories[0].derived.save_json(f"{made.resources.model.fingerprint}/count.json", [1])
    assert current() == 3


def test_the_gate_is_calibrated_by_its_memory(completer, unrelated):
    made = completer("gated", unrelated)
    adapted = GatedLM().mixer(made.resources).start([]).gate
    assert not torch.equal(adapted.layers[0].weight, LMGate.load().layers[0].weight)
    score = made.perplexity(NEW)
    assert score.perplexity < score.plain_perplexity / 2


def test_options_are_read_from_text():
    assert with_options("knn-lm", "complete", ["k=8", "cache = True", "cache-weight=.1"]) == KnnLM(
        k=8, cache=True, cache_weight=0.1
    )


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("knn-lm", ["k=many"], "whole number"),
        ("knn-lm", ["k=0"], "k is 0"),
        ("knn-lm", ["tau=nan"], "τ is nan"),
        ("knn-lm", ["cache=true", "weight=.8", "cache_weight=.3"], "more than 1"),
        ("knn-lm", ["theta=1"], "add cache=True"),
        ("cache", ["k=3"], "choose from theta, weight, size"),
        ("efficient-knn-lm", ["pruning=hard"], "choose from none, random"),
        ("knn-mt", [], "no method for `complete`"),
    ],
)
def test_bad_options_are_named(name, settings, message):
    with pytest.raises(OmoideError, match=message):
        with_options(name, "complete", settings)


def test_a_small_edit_of_a_file_keeps_its_tuning(completer, tmp_path):
    path, results = tmp_path / "notes.txt", []
    for number, count in enumerate([30, 31, 60]):
        path.write_text("\n\n".join(prose(count)))
        results.append(Tuned(completer("gated", path).resources, "n", lambda n=number: n).current())
    assert results == [0, 0, 2]
