import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch
from methods.translation.gated.reference_features import ReferenceFeatures

from omoide import OmoideError
from omoide.core.seams import CHARACTERS, Prediction, Query
from omoide.methods.resources import Resources
from omoide.methods.translation.gated.datastore import NEIGHBOURS, BatchDatastore
from omoide.methods.translation.gated.features import FEATURES
from omoide.methods.translation.gated.gate import SHIPPED, Calibration, TranslationGate
from omoide.methods.translation.gated.method import Gated, retrieve_entries
from omoide.methods.translation.gated.step_features import FeatureExtractor
from omoide.search.datastore.key_rows import shortened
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


def forced(model, *texts, target=TARGET):
    sources, targets = zip(*(tokenise_pair(model, text, target) for text in texts), strict=True)
    queries = [Query(text, source) for text, source in zip(texts, sources, strict=True)]
    return queries, model.force(sources, targets), torch.tensor(targets)[:, :-1]


def extracted(model, retrieved, prediction, output):
    found = BatchDatastore(model, retrieved).search(prediction.states, output, range(len(output)))
    return FeatureExtractor(model).extract(prediction.log_probs, output, found)


def half_predicted(keys):
    """A random model would predict none of an entry's tokens."""
    rows = keys.rows.copy()
    chosen = (np.arange(len(rows)) % 2 == 0) & (rows["token"] < CHARACTERS)
    rows["argmax"][chosen] = rows["token"][chosen]
    return replace(keys, packed=rows.tobytes())


def test_the_features_equal_their_slow_twins(memory_of, tiny):
    memory = memory_of(
        PAIRS
        | {
            "Save 3 of %s first": "Speichern Sie 3 von %s, die Tür ☃",
            "the door of the door 7": "die Tür 7 door die Tür",
            "Save the door.": "Speichern Sie die Tür.",
        }
    )
    model = tiny()
    texts = SOURCE, "Open 3 of the door of the door", "again and again"
    queries, prediction, output = forced(model, *texts, target=f"{TARGET} 3 door Save")
    retrieved = retrieve_entries(Resources(model, [memory], FuzzyRetriever([memory])), queries)
    retrieved = [replace(each, keys=[*map(half_predicted, each.keys)]) for each in retrieved]
    retrieved[0].hits[1] = replace(retrieved[0].hits[1], is_reference=True)
    fast = extracted(model, retrieved, prediction, output)

    first_key, values = 0, {name: set() for name in FEATURES}
    for row, entries in enumerate(retrieved):
        slow = ReferenceFeatures(model, entries)
        for step, query in enumerate(shortened(prediction.states[row]).tolist()):
            places = (fast.neighbours.keys[row, step][fast.present[row, step]] - first_key).tolist()
            distances = slow.distances(query)
            nearest = pytest.approx(sorted(distances)[:NEIGHBOURS], rel=1e-3, abs=1e-3)
            assert [distances[place] for place in places] == nearest
            log_probs, written = (
                prediction.log_probs[row, step].tolist(),
                output[row, :step].tolist(),
            )
            for place, expected in enumerate(slow.features(places, query, log_probs, written)):
                actual = dict(zip(FEATURES, fast.features[row, step, place].tolist(), strict=True))
                assert actual == pytest.approx({n: float(v) for n, v in expected.items()}, abs=2e-3)
                for name, value in actual.items():
                    values[name].add(value)
        first_key += len(slow.keys)
    assert [name for name, seen in values.items() if len(seen) < 2] == []


def test_training_sees_the_features_that_decoding_sees(resources):
    """So no feature of a position may look at later tokens."""
    model = resources.model
    queries, prediction, output = forced(model, SOURCE)
    retrieved = retrieve_entries(resources, queries)
    whole = extracted(model, retrieved, prediction, output).features
    assert whole.shape[-1] == len(FEATURES) == 77
    for place in range(whole.shape[1]):
        one = Prediction(prediction.log_probs[:, [place]], prediction.states[:, [place]])
        alone = extracted(model, retrieved, one, output[:, :place]).features
        torch.testing.assert_close(alone[:, 0], whole[:, place], atol=1e-3, rtol=0)


def sixteen_times(keys):
    rows = keys.rows.copy()
    rows["scale"] *= 16
    return replace(keys, packed=rows.tobytes())


def test_features_are_free_of_the_models_scale(resources):
    queries, prediction, output = forced(resources.model, SOURCE)
    (retrieved,) = retrieve_entries(resources, queries)
    moved = replace(retrieved, keys=[*map(sixteen_times, retrieved.keys)])
    features = extracted(resources.model, [retrieved], prediction, output).features
    prediction = replace(prediction, states=16 * prediction.states)
    scaled = extracted(resources.model, [moved], prediction, output).features
    torch.testing.assert_close(scaled, features)


def test_each_input_of_a_batch_gets_a_distribution_from_its_own_entries(resources, tmp_path):
    """The inputs find many keys, fewer keys than neighbours, and none."""
    gate = TranslationGate.load()
    gate.calibration = replace(gate.calibration, min_lambda=0)  # A random model's keys get little.
    gate.save(tmp_path / "gate")
    queries, prediction, output = forced(resources.model, SOURCE, "Try again", "unheard of")
    mixing = Gated(tmp_path / "gate").mixer(resources).start(queries)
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
        TranslationGate(96, Calibration(0, 0, 0, 0)),
        torch.randn(5, 4, len(FEATURES)),
        torch.ones(5, 4, dtype=torch.bool),
    )
    right, log_probs = torch.rand(5, 4) < 0.4, -3 * torch.rand(5)
    weights, logit = gate(features, present)
    mixture = torch.lerp(log_probs.exp(), (weights * right).sum(1), logit[:, 0].sigmoid())
    torch.testing.assert_close(gate.loss(features, present, right, log_probs), -mixture.log())


def test_the_shipped_file_holds_its_calibration():
    assert TranslationGate.load().calibration == Calibration(0.1, 0.1, 0.3, 3.0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"features": FEATURES[::-1]}, "reads other features"),
        ({"calibration": {"logit_offset": 1}}, "damaged"),
        ({"calibration": vars(Calibration(0, 0, 0, 0)) | {"min_lambda": float("nan")}}, "damaged"),
        (None, "damaged"),
    ],
)
def test_weights_with_other_metadata_are_refused(tmp_path, change, cause):
    with safetensors.safe_open(SHIPPED, "pt") as file:
        metadata = change and {"gate": json.dumps(json.loads(file.metadata()["gate"]) | change)}
    safetensors.torch.save_file(safetensors.torch.load_file(SHIPPED), tmp_path / "gate", metadata)
    with pytest.raises(OmoideError, match=cause):
        TranslationGate.load(tmp_path / "gate")


def test_the_method_imports_no_training_code():
    script = "import sys, omoide.methods.translation.gated.method; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [name for name in modules if name.startswith("omoide") and ".training" in name] == []
