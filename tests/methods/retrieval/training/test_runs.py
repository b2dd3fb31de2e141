"""Whole runs, and the folders that they leave."""

import json

import numpy as np
import pytest
import safetensors.torch
import tiny_world
import torch

import omoide
from omoide.core.errors import InputError, ModelError
from omoide.methods.registry import with_options
from omoide.methods.retrieval.training.realm import RealmObjective
from omoide.models.encoders.heads import load_head
from omoide.models.encoders.sentences import SentenceEncoder
from omoide.tasks.train import train
from omoide.training import loop

ASKED = [each["question"] for each in tiny_world.QUESTIONS]
HOMES = [each["answers"][0] for each in tiny_world.QUESTIONS]


@pytest.fixture
def teach(world, encoder, questions, tmp_path):
    def call(line, folder="out", memory=world, **given):
        name, *settings = line.split()
        usual = {"retriever": encoder, "questions": questions, "dev": questions, "steps": 3}
        return train(
            with_options(name, "train", settings), memory, tmp_path / folder, **usual | given
        )

    return call


def weights(folder):
    files = sorted(folder.rglob("*.safetensors"))
    return [each for file in files for each in safetensors.torch.load_file(file).values()]


@pytest.mark.parametrize("line", ["dpr", "dpr separate=true hard_negatives=false", "ict keep=1"])
def test_a_trained_retriever_finds_more(teach, world, encoder, tmp_path, line):
    def found(retriever):
        results = omoide.Searcher(world, method="dense", retriever=retriever).search_many(ASKED, 1)
        return sum(h in r.hits[0].entry.text for h, r in zip(HOMES, results, strict=True))

    report = teach(line, steps=60, learning_rate=3e-3)
    assert report.after.value > report.before.value
    assert found(tmp_path / "out") > found(encoder)
    assert report.after.controls["BM25"] == 100


def test_a_trained_retriever_has_the_true_head_of_its_start(teach, tmp_path):
    teach("dpr")
    assert load_head(SentenceEncoder(str(tmp_path / "out"), None, None), None).kind == "true"


@pytest.mark.parametrize(
    ("line", "steps"), [("orqa", 80), ("fid freeze=false", 80), ("emdr2", 160)]
)
@pytest.mark.slow
def test_ask_uses_what_was_trained(teach, world, encoder, writer, tmp_path, line, steps):
    model, folder = encoder if line == "orqa" else writer, tmp_path / "out"
    teach(line, model=model, steps=steps, learning_rate=5e-3)
    given = {"retriever": encoder} if line.startswith("fid") else {}
    answerer = omoide.Answerer(world, model=folder, rerank=False, abstain=False, **given)
    answers = answerer.ask_many(ASKED)
    assert sum(a.text == home for a, home in zip(answers, HOMES, strict=True)) > len(HOMES) / 2


def test_realm_qa_leaves_the_passages_vectors_of_realm(teach, encoder, tmp_path):
    with pytest.raises(InputError, match="omoide train realm"):
        teach("realm-qa")
    teach("realm masks=capitals", "realm", model=encoder, steps=6)
    teach(
        "realm-qa", "qa", retriever=tmp_path / "realm", model=tmp_path / "realm", learning_rate=1e-2
    )
    before, after = (SentenceEncoder(str(tmp_path / n), "torch", None) for n in ("realm", "qa"))
    assert np.array_equal(before.passages(ASKED), after.passages(ASKED))
    assert not np.allclose(before.queries(ASKED), after.queries(ASKED), atol=1e-3)


def test_questions_can_be_generated(teach, writer):
    assert teach("ict generate=true", model=writer, steps=2).steps == 2


@pytest.mark.parametrize("stop", [1, 5, 8])
def test_realm_resumes_to_the_weights_of_an_unbroken_run(
    teach, encoder, tmp_path, monkeypatch, stop
):
    def run(folder):
        teach("realm masks=capitals refresh=2", folder, model=encoder, steps=10, learning_rate=1e-2)

    def interrupted(self, batch, done):
        result = loss(self, batch, done)
        if batch[1] == stop:
            raise KeyboardInterrupt
        return result

    run("whole")
    loss = RealmObjective.loss
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(RealmObjective, "loss", interrupted)
        run("broken")
    run("broken")
    whole, resumed = weights(tmp_path / "whole"), weights(tmp_path / "broken")
    assert whole
    assert all(torch.equal(a, b) for a, b in zip(whole, resumed, strict=True))


@pytest.mark.parametrize("method", ["colbert", "coil", "citadel", "splade", "genre"])
def test_other_kinds_of_retriever_resume_to_the_weights_of_an_unbroken_run(
    teach, encoder, writer, tmp_path, monkeypatch, method
):
    def run(folder):
        start = writer if method == "genre" else encoder
        return teach(method, folder, retriever=start, steps=4, learning_rate=1e-3)

    def interrupted(self, step, done):
        if step == 2:
            raise KeyboardInterrupt
        return gradients(self, step, done)

    gradients, unbroken = loop._Run._gradients, run("whole")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop._Run, "_gradients", interrupted)
        run("broken")
    assert run("broken").scores == unbroken.scores
    whole, resumed = weights(tmp_path / "whole"), weights(tmp_path / "broken")
    assert all(torch.equal(a, b) for a, b in zip(whole, resumed, strict=True))


@pytest.mark.parametrize("line", ["dpr", "realm masks=capitals warm_start=0", "orqa", "emdr2"])
def test_mixed_precision_keeps_the_gradient(objective, encoder, writer, monkeypatch, line):
    name, *settings = line.split()
    model = {"dpr": None, "emdr2": writer}.get(name, encoder)
    distil = objective(with_options(name, "train", settings), model)

    def gradient():
        distil.module.zero_grad()
        loss = distil.loss(distil.batch(0, 0), 0)
        assert loss.dtype == torch.float32
        loss.backward()
        return torch.cat(
            [w.grad.flatten() for w in distil.module.parameters() if w.grad is not None]
        )

    distil.module.eval()
    exact = gradient()
    monkeypatch.setattr("omoide.models.torch.training.precision.has_bfloat16", lambda device: True)
    assert torch.equal(gradient(), exact)
    distil.module.train()
    mixed = gradient()
    assert not torch.equal(mixed, exact)
    assert torch.cosine_similarity(mixed, exact, 0) > 0.95


def test_a_loss_that_is_not_finite_is_named(teach):
    with pytest.raises(ModelError, match="stopped being finite"):
        teach("dpr", steps=20, learning_rate=1e30)


def test_bad_input_is_named_and_makes_no_folder(teach, encoder, writer, passages_of, tmp_path):
    def asking(*records):
        return {"questions": tiny_world.write_questions(tmp_path / "q.jsonl", records), "dev": None}

    def refused(cause, line, error=InputError, **given):
        with pytest.raises(error, match=cause):
            teach(line, **given)

    none = {"questions": None, "dev": None}
    few = passages_of(tiny_world.PASSAGES[:3], "few")
    short = passages_of([each.split(". ")[0] for each in tiny_world.PASSAGES], "short")
    plain = passages_of(
        [each.lower().replace(". t", ". T") for each in tiny_world.PASSAGES], "plain"
    )
    refused("at least 10 distinct passages, and there are 3", "ict", memory=few)
    refused("two sentences or more, and 0 of the 24", "ict", memory=short, **none)
    refused("too few sentences with a name", "realm masks=capitals warm_start=0", memory=plain)
    refused("pass questions=", "dpr", **none)
    refused(
        "no passage with the answer",
        "dpr",
        **asking({"question": "Where is it?", "answer": "Atlantis"}),
    )
    refused("Holding questions out takes 10", "dpr", **asking(*tiny_world.QUESTIONS[:4]))
    refused("learns from answers", "orqa", **asking({"question": "Where?", "passage_id": "a"}))
    refused("no use for model=", "dpr", model=encoder)
    refused("choose from perplexity", "atlas target=luck")
    refused(
        "no masked language model|takes an encoder", "realm masks=random", ModelError, model=writer
    )
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_the_command_says_what_it_scored_on(run, world, encoder, questions):
    start = "--memory", world.path, "--retriever", encoder, "--steps", 2
    said = run("train", "ict", *start, "-o", "a").stdout
    assert all(each in said for each in ("BM25 has", "They are a stand-in", "top-5 accuracy"))
    report = json.loads(
        run("train", "dpr", *start, "--questions", questions, "-o", "b", "--json").stdout
    )
    assert set(report["controls"]) == {"BM25"}
    assert "stand-in" not in report["note"]
    assert "So few tell little" in report["note"]


def test_a_folder_given_to_the_wrong_flag_is_pointed_to_the_right_one(
    teach, world, writer, tmp_path
):
    teach("dpr", "finder", steps=1)
    assert "`ask` has by default" in teach("fid", "reader", model=writer, steps=1).after.note
    with pytest.raises(ModelError, match="pass it as retriever="):
        omoide.Answerer(world, model=tmp_path / "finder")
    with pytest.raises(ModelError, match="pass it as model="):
        omoide.Searcher(world, retriever=tmp_path / "reader")
    with pytest.raises(ModelError, match="pass it as model="):
        teach("dpr", retriever=tmp_path / "reader")
