from dataclasses import replace

import pytest
import torch

from omoide.core.seams import Prediction, Query
from omoide.methods.resources import Resources
from omoide.methods.translation.gated import method
from omoide.methods.translation.gated.datastore import FEATURES, Evidence
from omoide.methods.translation.gated.gate import Gate
from omoide.methods.translation.gated.method import Gated, gather_examples
from omoide.search.datastore.keys import tokenise_pair
from omoide.search.lexical.fuzzy import FuzzyRetriever

PAIRS = {
    "Save the draft first.": "Speichern Sie zuerst den Entwurf.",
    "Open the door": "Öffnen Sie die Tür",
    "again": "e",
}
SOURCE, TARGET = "Save the door first.", "Speichern Sie die Tür, die Tür."


@pytest.fixture
def resources(memory_of, tiny):
    memory = memory_of(PAIRS)
    return Resources(tiny(), [memory], FuzzyRetriever([memory]))


def forced(model, *texts):
    sources, targets = zip(*(tokenise_pair(model, text, TARGET) for text in texts), strict=True)
    queries = [Query(text, source) for text, source in zip(texts, sources, strict=True)]
    return queries, model.force(sources, targets), torch.tensor(targets)[:, :-1]


def test_training_sees_the_features_that_decoding_sees(resources):
    """So no feature of a position may look at later tokens."""
    queries, prediction, output = forced(resources.model, SOURCE)
    evidence = Evidence(resources.model, gather_examples(resources, queries))
    whole = evidence.observe(prediction, output, [0]).features
    assert whole.shape[-1] == FEATURES
    for place in range(whole.shape[1]):
        one = Prediction(prediction.log_probs[:, [place]], prediction.states[:, [place]])
        alone = evidence.observe(one, output[:, :place], [0]).features
        torch.testing.assert_close(alone[:, 0], whole[:, place], atol=1e-3, rtol=0)


def sixteen_times(keys):
    rows = keys.rows.copy()
    rows["scale"] *= 16
    return replace(keys, packed=rows.tobytes())


def test_features_are_free_of_the_models_scale(resources):
    queries, prediction, output = forced(resources.model, SOURCE)
    (examples,) = gather_examples(resources, queries)
    moved = replace(examples, keys=[*map(sixteen_times, examples.keys)])
    features = Evidence(resources.model, [examples]).observe(prediction, output, [0]).features
    prediction = replace(prediction, states=16 * prediction.states)
    scaled = Evidence(resources.model, [moved]).observe(prediction, output, [0]).features
    torch.testing.assert_close(scaled, features)


def test_each_input_of_a_batch_gets_a_distribution_from_its_own_entries(resources, monkeypatch):
    """The inputs find many keys, fewer keys than neighbours, and none."""
    monkeypatch.setattr(method, "LEAST_TRUST", 0)  # No gate trusts a random model's keys.
    queries, prediction, output = forced(resources.model, SOURCE, "Try again", "unheard of")
    mixing = Gated().mixer(resources).start(queries)
    scores = mixing.step(prediction, output)
    torch.testing.assert_close(scores.log_probs.exp().sum(-1), torch.ones(3, output.shape[1] + 1))
    used = [
        {mixing.entry(key).id for key in keys[weights > 0].tolist()}
        for keys, weights in zip(scores.neighbours.keys, scores.weights, strict=True)
    ]
    assert used == [{1, 2}, {3}, set()]
    vocabulary = prediction.log_probs.shape[-1]
    assert torch.equal(scores.log_probs[2, :, :vocabulary], prediction.log_probs[2])


def test_a_batch_with_no_entries_is_not_mixed(resources):
    assert Gated().mixer(resources).start([Query("unheard of", [5])]) is None


def test_loading_the_gate_leaves_the_caller_s_random_numbers(resources):
    """A seed that is set before `attach` must give the samples of one that is set after it."""
    before = torch.get_rng_state()
    Gated().mixer(resources)
    assert torch.equal(torch.get_rng_state(), before)


def test_the_loss_is_the_likelihood_of_the_mixture():
    torch.manual_seed(0)
    gate, features, present = (
        Gate(),
        torch.randn(5, 4, FEATURES),
        torch.ones(5, 4, dtype=torch.bool),
    )
    right, log_probs = torch.rand(5, 4) < 0.4, -3 * torch.rand(5)
    shares, trust = gate(features, present)
    mixture = torch.lerp(log_probs.exp(), (shares * right).sum(1), trust[:, 0].sigmoid())
    torch.testing.assert_close(gate.loss(features, present, right, log_probs), -mixture.log())
