"""The program of docs/extending.md, run as it stands but for its model."""

import io
import re
from contextlib import chdir, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import pytest
import tiny_encoders
import torch
import transformers
from tiny_pairs import NEW, PAIRS, texts

import omoide

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def page(checkpoint):
    text = (ROOT / "docs/extending.md").read_text("utf-8")
    code = "".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))
    assert code.count('"google-t5/t5-small"') == 1
    names = {}
    with chdir(ROOT), redirect_stdout(io.StringIO()) as printed:
        exec(code.replace('"google-t5/t5-small"', repr(str(checkpoint("marian")))), names)
    return SimpleNamespace(**names, printed=printed.getvalue())


def test_the_page_compares_each_method(page):
    assert re.findall(r"(?m)^(\S+) BLEU = ", page.printed) == ["gated", "knn-mt", "mine"]
    assert "bm25 {nDCG@10: 0.0}\nmine {nDCG@10: 1.0}\n" in page.printed


@pytest.mark.parametrize("beam", [1, 3])
def test_the_mixer_lends_each_input_its_own_entry(page, memory_of, beam):
    memory, options = memory_of(PAIRS), {"model": page.model, "raw": True, "beam": beam}
    sources = list(PAIRS)[::3]
    translator = omoide.Translator(memory, method=page.Nearest(1, 1.0, 0.99), **options)
    assert translator.index() == 0
    for source, result in zip(sources, translator.translate_many(sources), strict=True):
        assert result.text == PAIRS[source]
        assert [entry.source for entry in result.entries] == [source]
    assert texts(translator) == [translator.translate(each).text for each in NEW]


def test_the_mixer_serves_generate(page, memory_of):
    source, target = next(iter(PAIRS.items()))
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(page.model)
    tokenizer = transformers.AutoTokenizer.from_pretrained(page.model)
    with omoide.attach(model, tokenizer, memory_of(PAIRS), method=page.Nearest(1, 1.0, 0.99)):
        (written,) = model.generate(**tokenizer(source, return_tensors="pt"), max_new_tokens=30)
    assert tokenizer.decode(written, skip_special_tokens=True) == target


def test_a_mixer_needs_only_start_and_step(checkpoint):
    class Uniform(omoide.Mixer, omoide.Mixing):
        def mixer(self, resources):
            return self

        def start(self, queries):
            return self

        def step(self, prediction, output):
            self.vocabulary = prediction.log_probs.shape[-1]
            return omoide.Scores(torch.zeros_like(prediction.log_probs).log_softmax(-1))

    completer = omoide.Completer(model=checkpoint("gpt2"), method=(method := Uniform()))
    assert completer.perplexity("Open the door").perplexity == pytest.approx(
        method.vocabulary, 1e-4
    )
    assert len(completer.nbest("Open the door", 2, max_length=3)) == 2
    with pytest.raises(TypeError, match="step"):
        type("Idle", (omoide.Mixing,), {})()


def test_the_retriever_serves_a_stack_and_an_answerer(page, passages_of, tmp_path):
    stack = [passages_of(["Save the draft."], "first"), passages_of(["Close the window."])]
    (hit,) = omoide.Searcher(stack, method=page.Trigrams()).search("windoww").hits
    assert hit.entry.text == "Close the window."
    reader = tiny_encoders.build("bert", tmp_path / "reader", spans=True)
    options = {"model": reader, "rerank": False, "abstain": False, "engine": "torch"}
    assert omoide.Answerer(stack, search=page.Trigrams(), **options).ask("windoww").passage == (
        hit.entry
    )


def test_a_mixer_in_place_of_its_method_is_refused(page, memory_of):
    with pytest.raises(omoide.OmoideError, match="NearestMixer is no method"):
        omoide.Translator(memory_of(PAIRS), method=page.NearestMixer(None, None))
