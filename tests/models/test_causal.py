from dataclasses import replace

import pytest
import torch
import transformers as hf
from hypothesis import given
from hypothesis import strategies as st
from tiny_causal import CONVERTIBLE, FAMILIES, prose

from omoide.core.errors import OmoideError
from omoide.models.loading import load_language_model
from omoide.models.onnx.conversion import convert
from omoide.models.onnx.engine import OnnxCausal
from omoide.models.specs.families import read_spec
from omoide.models.windows import Window

(TEXT,) = prose(1, words=20)
RUNNERS = [(family, "onnx") for family in CONVERTIBLE] + [(family, "torch") for family in FAMILIES]


def whole(model, tokens):
    return model.encode([[]]).step(torch.tensor([tokens]))


@pytest.mark.parametrize("family", FAMILIES)
def test_the_torch_engine_gives_the_logits_that_the_model_returns(family, tiny_lm, checkpoint):
    """Gemma caps its logits after the output layer."""
    tokens = hf.AutoTokenizer.from_pretrained(checkpoint(family))(TEXT).input_ids
    network = hf.AutoModelForCausalLM.from_pretrained(checkpoint(family))
    layers = network.transformer.h if family == "gpt2" else network.model.layers
    seen = []
    layers[-1].mlp.register_forward_pre_hook(lambda _module, inputs: seen.append(inputs[0]))
    logits = network(torch.tensor([tokens])).logits
    model = tiny_lm(family, "torch")
    assert model.sequence(TEXT) == tokens
    ours = whole(model, tokens)
    torch.testing.assert_close(ours.log_probs, logits.log_softmax(-1), atol=1e-4, rtol=0)
    torch.testing.assert_close(ours.states, seen[0], atol=1e-4, rtol=0)


@pytest.mark.parametrize("family", CONVERTIBLE)
def test_the_graph_computes_what_transformers_does(family, tiny_lm, tmp_path):
    model = tiny_lm(family, "torch")
    convert(read_spec(model.engine.model), tmp_path, int8=False)
    unrounded = replace(model, engine=OnnxCausal(tmp_path, 1))
    theirs, ours, rounded = (
        whole(each, model.sequence(TEXT)) for each in (model, unrounded, tiny_lm(family))
    )
    torch.testing.assert_close(ours.log_probs, theirs.log_probs, atol=0.03, rtol=0)
    torch.testing.assert_close(ours.states, theirs.states, atol=0.03, rtol=0)
    divergence = (theirs.log_probs.exp() * (theirs.log_probs - rounded.log_probs)).sum(-1)
    assert tiny_lm(family).engine.name == "onnx"
    assert 0 < divergence.mean() < 0.02


@pytest.mark.parametrize(("family", "engine"), RUNNERS)
def test_padded_reordered_and_rewound_rows_equal_lone_ones(family, engine, tiny_lm):
    runner = tiny_lm(family, engine).engine
    sources = [list(range(10, 30)), [40], [50, 51, 52]]
    decoder = runner.encode(sources)
    decoder.reorder([0, 0, 1, 1, 2, 2], width=2)
    decoder.step(torch.tensor([[5], [6], [7], [8], [9], [10]]))
    decoder.reorder([5, 4, 1, 1], width=2)
    decoder.step(torch.tensor([[11, 40, 41]] * 4))
    decoder.rewind(2)
    states = decoder.step(torch.tensor([[12]] * 4)).states[:, 0]
    for row, (source, token) in enumerate([(2, 10), (2, 9), (0, 6), (0, 6)]):
        alone = runner.encode([[]]).read(torch.tensor([[*sources[source], token, 11, 12]]))
        torch.testing.assert_close(states[row], alone[0, -1], atol=1e-3, rtol=0)


@pytest.mark.parametrize("family", ["gpt2", "llama"])
@given(steps=st.lists(st.tuples(st.integers(1, 20), st.integers(0, 5)), min_size=1, max_size=5))
def test_each_position_sees_its_own_window_however_it_is_reached(family, steps, tiny_lm):
    model = replace(tiny_lm(family), window=Window(8, 3))
    tokens, lead = list(range(10, 120)), model.prompt.decoder_start
    tokens[: len(lead)] = lead
    decoder, length = model.encode([[]]), 0
    for count, rejected in steps:
        state = decoder.step(torch.tensor([tokens[length : length + count]])).states[0, -1]
        start = model.window.start(length + count - 1)
        context = [*lead, *tokens[start + len(lead) : length + count]]
        assert min(length + count, 6) <= len(context) <= 8
        assert torch.equal(state, model.engine.encode([[]]).read(torch.tensor([context]))[0, -1])
        decoder.rewind(min(rejected, count))
        length += count - min(rejected, count)


def test_a_text_cannot_write_special_tokens(tiny_lm):
    model = tiny_lm()
    tokens = model.sequence("a<|end|>b")
    assert model.info.end not in tokens
    assert model.tokenizer.addition([], tokens) == "a<|end|>b"


@pytest.mark.parametrize("key", ["transformer.h.0.mlp", "lm_head"])
def test_another_key_layer_has_other_states_and_another_fingerprint(key, tiny_lm, checkpoint):
    usual, other = tiny_lm("gpt2", "torch"), load_language_model(str(checkpoint("gpt2")), key=key)
    tokens = torch.tensor([usual.sequence(TEXT)])
    states = [model.encode([[]]).read(tokens) for model in (usual, other)]
    assert states[0].shape == states[1].shape
    assert not torch.allclose(*states)
    assert usual.fingerprint != other.fingerprint


@pytest.mark.parametrize(
    ("family", "options", "message"),
    [
        ("gpt2", {"key": "nowhere"}, "such as transformer.h.1.mlp"),
        ("gpt2", {"key": "transformer.wte"}, "not given a state"),
        ("gpt2", {"key": "lm_head", "engine": "onnx"}, "one key layer"),
        ("t5", {}, "does not continue text"),
    ],
)
def test_what_cannot_be_read_is_refused(family, options, message, checkpoint):
    with pytest.raises(OmoideError, match=message):
        whole(load_language_model(str(checkpoint(family)), **options), [5, 6])
