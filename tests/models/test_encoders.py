import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers as hf
from safetensors.numpy import save_file
from tiny_encoders import CONVERTIBLE, FAMILIES, add_modules, build
from tiny_models import SENTENCES

from omoide import OmoideError
from omoide.models.encoders.encoder import Encoder
from omoide.models.encoders.sentence_config import POOLINGS
from omoide.models.encoders.sentences import SentenceEncoder, pool

TEXTS = [*SENTENCES[:5], "", SENTENCES[1] * 9]


def states(folder, text):
    tokens = hf.AutoTokenizer.from_pretrained(folder)(text).input_ids
    with torch.no_grad():
        return hf.AutoModel.from_pretrained(folder)(torch.tensor([tokens]))[0][0].numpy()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_plain_encoder_gives_unit_means_whatever_the_padding(family, tmp_path):
    name = str(build(family, tmp_path))
    exact, default = (SentenceEncoder(name, engine, None) for engine in ("torch", None))
    vectors, mean = exact.passages(TEXTS), states(tmp_path, TEXTS[0]).mean(0)
    assert vectors[0] == pytest.approx(mean / np.linalg.norm(mean), abs=1e-5)
    assert (default.precision == "int8") == (family in CONVERTIBLE)
    assert (default.passages(TEXTS) * vectors).sum(1).min() > 0.999
    assert default.passages(TEXTS[4:5])[0] == pytest.approx(default.passages(TEXTS)[4], abs=2e-3)


@pytest.mark.parametrize("family", CONVERTIBLE)
def test_a_cross_encoder_scores_alike_on_both_engines(family, tmp_path):
    name, pairs = str(build(family, tmp_path, labels=1)), [("Try again", text) for text in TEXTS]
    ((_, exact, _),), ((_, rounded, _),) = (
        Encoder(name, "scores", engine, None).read(pairs) for engine in ("torch", "onnx")
    )
    assert exact.std() > 0.05
    assert rounded == pytest.approx(exact, abs=0.05)


def test_each_pooling():
    values, mask = np.array([[[9.0], [1], [4], [99]]], np.float32), np.array([[0, 1, 1, 0]])
    pooled = {mode: pool(values, mask, mode).item() for mode in POOLINGS}
    assert list(pooled.values()) == pytest.approx([1, 4, 2.5, 5 / 2**0.5, 14 / 5, 4])


@pytest.mark.parametrize("pooling", [{"pooling_mode": "cls"}, {"pooling_mode_cls_token": True}])
def test_a_checkpoints_own_pooling_prefixes_and_layers_are_used(pooling, tmp_path):
    dense = {"activation_function": "torch.nn.modules.activation.Tanh"}
    prompts = {"query": "Open ", "document": "Save "}
    modules = ("Pooling", pooling), ("Dense", dense)
    add_modules(build("bert", tmp_path), *modules, prompts=prompts, similarity_fn_name="dot")
    weight = np.random.default_rng(0).standard_normal((5, 32), np.float32) / 9
    save_file({"linear.weight": weight}, tmp_path / "2_Dense/model.safetensors")
    encoder = SentenceEncoder(str(tmp_path), "torch", None)
    for encode, text in (encoder.queries, "Open the door"), (encoder.passages, "Save the door"):
        expected = np.tanh(weight @ states(tmp_path, text)[0])
        assert encode(["the door"])[0] == pytest.approx(expected, abs=1e-4)


def test_a_prefix_may_be_left_out_of_the_pooling(tmp_path):
    pooling = "Pooling", {"pooling_mode": "mean", "include_prompt": False}
    add_modules(
        build("bert", tmp_path), pooling, prompts={"query": "the "}, similarity_fn_name="dot"
    )
    found = SentenceEncoder(str(tmp_path), "torch", None).queries(["door"])[0]
    assert found == pytest.approx(states(tmp_path, "the door")[2:].mean(0), abs=1e-4)


def test_e5_gets_the_prefixes_that_its_files_lack(tmp_path):
    recipe = SentenceEncoder(str(build("bert", tmp_path / "e5-small-v2")), None, None).recipe
    assert (recipe.query_prefix, recipe.passage_prefix) == ("query: ", "passage: ")


def test_what_would_be_misread_is_refused(tmp_path):
    name = str(build("bert", tmp_path))
    with pytest.raises(OmoideError, match="lacks weights of a cross-encoder"):
        Encoder(name, "scores", None, None)
    add_modules(tmp_path, ("LSTM", {}))
    with pytest.raises(OmoideError, match="LSTM"):
        SentenceEncoder(name, None, None)


def test_a_warm_start_imports_no_torch(tmp_path):
    SentenceEncoder(str(build("bert", tmp_path)), None, None).queries(["a"])
    script = (
        "import sys; from omoide.models.encoders.sentences import SentenceEncoder;"
        "SentenceEncoder(sys.argv[1], None, None).queries(['a']); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True) == "False\n"
