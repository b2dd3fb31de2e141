"""The program of docs/reference/extending.md, run as it stands but for its model."""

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
    text = (ROOT / "docs/reference/extending.md").read_text("utf-8")
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    code = "".join(blocks)
    assert code.count('"google-t5/t5-small"') == 1
    names = {}
    with chdir(ROOT), redirect_stdout(io.StringIO()) as printed:
        exec(code.replace('"google-t5/t5-small"', repr(str(checkpoint("marian")))), names)
    return SimpleNamespace(**names, blocks=blocks, printed=printed.getvalue())


def test_the_page_compares_each_method(page):
    compared = re.findall(r"(?m)^(\S+) BLEU = ", page.printed)
    assert compared == ["alone", "gated", "knn-mt", "mine"]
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


class Counting(omoide.Mixer):
    """Writes by its row's input and its own count of positions, so it needs both hooks."""

    def __init__(self, **hooks):
        self.mixing = type("Forgetful", (CountingMixing,), hooks)

    def mixer(self, resources):
        self.end = resources.model.info.end
        return self

    def start(self, queries):
        return self.mixing([len(query.text) // 2 for query in queries], self.end)


class CountingMixing(omoide.Mixing):
    def __init__(self, lengths, end):
        self.lengths, self.end, self.count = lengths, end, 0

    def step(self, prediction, output):
        scores = torch.full_like(prediction.log_probs, -torch.inf)
        for row, length in zip(scores, self.lengths, strict=False):
            for place, position in enumerate(row, self.count):
                position[10 + place if place < length else self.end] = 0
        self.count += scores.shape[1]
        return omoide.Scores(scores)

    def reorder(self, parents, width):
        self.lengths = [self.lengths[parent] for parent in parents]

    def rewind(self, positions):
        self.count -= positions


@pytest.mark.parametrize("hook", ["reorder", "rewind"])
def test_the_self_check_catches_a_forgotten_hook(page, memory_of, hook):
    (check,) = (block for block in page.blocks if "assert" in block)
    names = {"omoide": omoide, "memory": memory_of(PAIRS), "model": page.model}
    exec(check, names | {"Nearest": Counting})
    forgetful = Counting(**{hook: getattr(omoide.Mixing, hook)})
    with pytest.raises(AssertionError, match=hook):
        exec(check, names | {"Nearest": lambda: forgetful})


def test_the_mixer_is_told_that_passages_have_no_keys(page, checkpoint, passages_of):
    memory = passages_of(["Save the draft."])
    completer = omoide.Completer(memory, model=checkpoint("gpt2"), method=page.Nearest())
    with pytest.raises(omoide.OmoideError, match="`keys_of` takes pairs"):
        completer.complete("Save the")


def test_what_a_mixer_gets_from_a_completer(checkpoint):
    class Noting(omoide.Mixer, omoide.Mixing):
        def mixer(self, resources):
            return self

        def start(self, queries):
            (self.query,) = queries
            return self

        def step(self, prediction, output):
            (self.output,) = output.tolist()
            return omoide.Scores(prediction.log_probs)

    text, model = "Open the door first", checkpoint("gpt2")
    tokens = transformers.AutoTokenizer.from_pretrained(model)(text).input_ids
    completer = omoide.Completer(model=model, method=(seen := Noting()))
    completer.complete(text, max_length=1)
    assert (seen.query.text, seen.query.tokens, seen.query.opening) == (text, (), tokens)
    assert seen.output == tokens[1:]
    completer.perplexity(text)
    assert (seen.query.text, seen.query.tokens, seen.query.opening) == ("", (), tokens[:1])
    assert seen.output == tokens[1:-1]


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
