import logging
import shutil

import numpy as np
import pytest
import tiny_masked
import tiny_world
import torch
import transformers as hf
from tiny_encoders import add_modules, build
from tiny_models import SENTENCES

import omoide
from omoide.core.errors import InputError, ModelError
from omoide.methods.retrieval.splade import Splade
from omoide.methods.retrieval.training.shared.corpus import Asked
from omoide.methods.retrieval.training.splade import SpladeTraining, TrainableSplade, excerpt
from omoide.models.encoders.sparse import SparseEncoder
from omoide.tasks.train import train

ASKED = [each["question"] for each in tiny_world.QUESTIONS]
HOMES = [each["answers"][0] for each in tiny_world.QUESTIONS]
TEXTS = ["Goats eat.", *tiny_world.PASSAGES[:3], ""]


def obvious(network, folder, texts, pool=torch.amax, logarithms=1):
    """Each text alone, and activated before it is pooled."""
    tokenizer, rows = hf.AutoTokenizer.from_pretrained(folder), []
    for text in texts:
        weights = network(torch.tensor([tokenizer(text).input_ids])).logits[0].relu()
        for _ in range(logarithms):
            weights = weights.log1p()
        rows.append(pool(weights, 0))
    return torch.stack(rows)


def expected(folder, texts, *how):
    network = hf.AutoModelForMaskedLM.from_pretrained(folder).requires_grad_(False)
    return obvious(network, folder, texts, *how).numpy()


def dense(encoder, vectors):
    table = np.zeros((len(vectors), encoder.vocabulary), np.float32)
    for row, vector in zip(table, vectors, strict=True):
        assert (vector.weights > 0).all()
        row[vector.terms] = vector.weights
    return table


def searcher(memory, retriever, terms=None):
    return omoide.Searcher(memory, method=Splade(terms), retriever=retriever, engine="torch")


def hits(result):
    return [(hit.entry.text, pytest.approx(hit.score, abs=2e-3)) for hit in result.hits]


def test_a_device_that_is_missing_is_refused(encoder):
    with pytest.raises(ModelError, match="cannot use the device 'cuda:99'"):
        SparseEncoder(encoder, None, "cuda:99")


@pytest.mark.parametrize(("engine", "error"), [("torch", 2e-4), ("onnx", 0.02)])
def test_weights_follow_the_equation_whatever_the_padding(encoder, engine, error):
    own = SparseEncoder(encoder, engine, None)
    assert dense(own, own.passages(TEXTS)) == pytest.approx(expected(encoder, TEXTS), abs=error)


@pytest.mark.parametrize(
    ("strategy", "activation", "how"),
    [("sum", "relu", (torch.sum, 1)), ("max", "log1p_relu", (torch.amax, 2))],
)
def test_it_follows_the_files_of_a_sparse_encoder(encoder, tmp_path, strategy, activation, how):
    pooling = {"pooling_strategy": strategy, "activation_function": activation}
    folder = shutil.copytree(encoder, tmp_path / "copy")
    add_modules(folder, ("SpladePooling", pooling), prompts={"query": "question: "})
    own = SparseEncoder(str(folder), "torch", None)
    assert own.is_trained and own.terms is None
    wanted = expected(encoder, [f"question: {text}" for text in TEXTS], *how)
    assert dense(own, own.queries(TEXTS)) == pytest.approx(wanted, abs=2e-4)


def test_other_checkpoints_and_options_are_refused(encoder, tmp_path):
    with pytest.raises(ModelError, match="no weights of a masked-LM head"):
        SparseEncoder(str(build("bert", tmp_path / "headless")), "torch", None)
    pooled = add_modules(shutil.copytree(encoder, tmp_path / "dense"), ("Pooling", {}))
    with pytest.raises(ModelError, match="not those of SPLADE"):
        SparseEncoder(str(pooled), "torch", None)
    with pytest.raises(InputError, match="terms"):
        Splade(0)


def test_an_untrained_head_is_pruned_and_labelled(world, encoder, caplog, monkeypatch):
    monkeypatch.setattr("omoide.models.encoders.sparse.UNTRAINED_TERMS", 5)
    with caplog.at_level(logging.INFO, "omoide"):
        searcher(world, encoder).search(ASKED[0])
    assert "untrained head" in caplog.text and "5 a passage, and 5 a query" in caplog.text
    (vector,) = SparseEncoder(encoder, "torch", None).queries(ASKED[:1])
    assert {*vector.terms} == {*np.argsort(-expected(encoder, ASKED[:1])[0])[:5]}


def test_a_plain_folder_with_a_sparse_head_counts_as_trained(
    encoder, tmp_path, passages_of, caplog
):
    network = hf.AutoModelForMaskedLM.from_pretrained(encoder)
    network.get_output_embeddings().bias.data -= 100
    network.save_pretrained(folder := shutil.copytree(encoder, tmp_path / "plain"))
    assert SparseEncoder(str(folder), "torch", None).is_trained
    own = searcher(passages_of(TEXTS[:2]), folder)  # No text has any weight.
    assert [own.index(), own.index(), own.search(ASKED[0]).hits] == [2, 0, ()]
    assert f"gives no terms to the query {ASKED[0]!r}, and so finds nothing" in caplog.text


@pytest.mark.parametrize("k", [3, 100])
def test_the_index_gives_the_dense_products(world, encoder, k):
    own = SparseEncoder(encoder, "torch", None, 6)
    table = dense(own, own.passages(tiny_world.PASSAGES)).astype(np.float16).astype(float)
    products = dense(own, own.queries(ASKED)) @ table.T
    for row, result in zip(
        products, searcher(world, encoder, 6).search_many(ASKED, k), strict=True
    ):
        best = [place for place in np.argsort(-row, kind="stable")[:k] if row[place] > 0]
        assert best and hits(result) == [(tiny_world.PASSAGES[p], row[p]) for p in best]


def test_vectors_are_made_once_and_follow_the_memory(encoder, passages_of):
    memory = passages_of(tiny_world.PASSAGES[:4])
    own = searcher(memory, encoder)
    assert own.index() == 4
    added = memory.add_text("Goats eat leaves.")
    assert searcher(memory, encoder).index() == 1
    assert len(own.search("goats", 10).hits) == 5
    memory.remove(added.id)
    assert len(own.search("goats", 10).hits) == 4 and own.index() == 0
    assert not searcher(passages_of(name="empty"), encoder).search("goats").hits


def test_a_stack_ranks_as_one_memory_and_keeps_to_an_origin(world, encoder, passages_of, jsonl):
    first, second = passages_of(tiny_world.PASSAGES[:12]), passages_of(name="second")
    second.add_file(jsonl([{"text": each} for each in tiny_world.PASSAGES[12:20]], "a.jsonl"))
    second.add_file(file := jsonl([{"text": each} for each in tiny_world.PASSAGES[20:]], "b.jsonl"))
    whole, stack = searcher(world, encoder, 20), searcher([first, second], encoder, 20)
    everything = [(hit.entry.text, hit.score) for hit in whole.search(ASKED[0], 24).hits]
    assert hits(stack.search(ASKED[0], 24)) == everything
    within = [hit for hit in everything if hit[0] in tiny_world.PASSAGES[20:]]
    assert hits(stack.search(ASKED[0], 2, origin=file)) == within[:2]


@pytest.mark.parametrize(("done", "ramp"), [(0, 0), (0.25, 0.25), (0.9, 1)])
def test_the_loss_and_its_gradients(objective, encoder, done, ramp):
    own = objective(SpladeTraining(0.3, 0.1, ramp=0.5, start_terms=0))
    batch = [Asked(ASKED[0], (), 0, 5), Asked(ASKED[2], (), 2)]
    network = own.module.network
    q = obvious(network, encoder, [each.text for each in batch])
    p = obvious(network, encoder, [tiny_world.PASSAGES[place] for place in (0, 2, 5)])
    cost = 0.3 * (q.mean(0) ** 2).sum() + 0.1 * (p.mean(0) ** 2).sum()
    wanted, loss = ramp * cost - (q @ p.T).log_softmax(1).diag().mean(), own.loss(batch, done)
    assert loss.item() == pytest.approx(wanted.item(), abs=1e-5)
    learning = [each for each in network.parameters() if each.requires_grad]
    ours, theirs = (torch.autograd.grad(each, learning) for each in (loss, wanted))
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta"])
def test_the_start_is_sparse_and_is_saved_as_it_is(tmp_path, family):
    start = TrainableSplade(tiny_masked.build(family, tmp_path / "start"), None, 1)
    embeddings = start.network.get_input_embeddings().weight.clone()
    start.start_sparse(list(SENTENCES), 20)
    weights = start.passages(SENTENCES).detach().numpy()
    assert 0 < (weights > 0).sum(1).mean() <= 20
    assert start.network.get_input_embeddings().weight.equal(embeddings)
    start.save(tmp_path / "out")
    saved = SparseEncoder(str(tmp_path / "out"), "torch", None)
    assert dense(saved, saved.passages(SENTENCES)) == pytest.approx(weights, abs=2e-3)


def test_an_excerpt_has_the_answer_and_then_the_question():
    text = "Goats eat kaven leaves. One two three four five. It grows in Lisbon today."
    assert excerpt(text, Asked("Where does it grow?", ("lisbon",), 0), 4) == "It grows in Lisbon"
    assert excerpt(text, Asked("Who has kaven leaves?", (), 0), 2) == "kaven leaves."


def test_a_small_dev_pool_holds_every_positive(objective, monkeypatch):
    monkeypatch.setattr("omoide.methods.retrieval.training.splade.DEV_PASSAGES", 5)
    dev_set = objective(SpladeTraining())._dev_set
    assert len(dev_set.pool) == 5 and {each.positive for each in dev_set.queries} == {*dev_set.pool}


@pytest.mark.slow
def test_training_learns_and_the_regulariser_makes_it_sparser(world, encoder, questions, tmp_path):
    def found(retriever, **given):
        results = omoide.Searcher(world, retriever=retriever, **given).search_many(ASKED, 1)
        return sum(h in r.hits[0].entry.text for h, r in zip(HOMES, results, strict=True))

    given = {"retriever": encoder, "questions": questions, "dev": questions, "steps": 100}
    free, usual = (
        train(SpladeTraining(cost, cost), world, tmp_path / str(cost), learning_rate=3e-3, **given)
        for cost in (0, 0.05)
    )
    assert usual.after.value > max(90, usual.before.value + 20)
    assert usual.after.others["terms a passage"] < free.after.others["terms a passage"]
    folder = tmp_path / "0.05"
    assert found(folder) >= 20 > found(encoder, method="splade")

    published = pytest.importorskip("sentence_transformers").SparseEncoder(str(folder))
    own = SparseEncoder(str(folder), "torch", None)
    wanted = published.encode(ASKED, convert_to_sparse_tensor=False).cpu().numpy()
    assert dense(own, own.queries(ASKED)) == pytest.approx(wanted, abs=2e-3)
    published.save(str(tmp_path / "theirs"))
    theirs = SparseEncoder(str(tmp_path / "theirs"), "torch", None)
    assert dense(theirs, theirs.queries(ASKED)) == pytest.approx(wanted, abs=2e-3)
