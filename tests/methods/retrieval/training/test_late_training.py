"""Training colbert, coil and citadel, and searching with their folders."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import tiny_world
import torch
import transformers as hf

import omoide
from omoide.core.errors import ModelError
from omoide.methods.registry import with_options
from omoide.methods.retrieval.citadel import Citadel
from omoide.methods.retrieval.training.late_interaction import CitadelTraining, CoilTraining
from omoide.methods.retrieval.training.shared.projections import Sampled, lexical_axes
from omoide.models.encoders.trainable_tokens import late_scores
from omoide.tasks.method_options import chosen_search
from omoide.tasks.train import train

ASKED = [each["question"] for each in tiny_world.QUESTIONS]
LINES = [
    "colbert dimensions=16 query_tokens=12",
    "coil dimensions=8",
    "citadel dimensions=8 passage_keys=3 threshold=0",
]


@pytest.fixture(scope="module")
def attentive(encoder, tmp_path_factory):
    """With weights large enough for [CLS] to depend on the text, as a pretrained one does."""
    folder = shutil.copytree(encoder, tmp_path_factory.mktemp("attentive") / "encoder")
    torch.manual_seed(0)
    config = hf.AutoConfig.from_pretrained(encoder, initializer_range=0.2)
    hf.BertForMaskedLM(config).save_pretrained(folder)
    return folder


def options_of(line):
    name, *settings = line.split()
    return with_options(name, "train", settings)


def found(memory, folder, queries, **options):
    results = omoide.Searcher(memory, retriever=folder, engine="torch", **options).search_many(
        queries, len(memory)
    )
    return np.array([[h.score for h in sorted(r.hits, key=lambda h: h.entry.id)] for r in results])


@pytest.mark.parametrize("line", LINES)
def test_a_folder_searches_by_its_own_method_with_the_scores_of_training(
    line, objective, world, tmp_path
):
    made, asked = objective(options_of(line)), [*ASKED[:3], "\u200b"]  # The last has no tokens.
    made.save(tmp_path, 0)
    queries, _ = made._encoded(asked, True)
    passages, _ = made._encoded(tiny_world.PASSAGES, False)
    expected = late_scores(queries, passages).detach().numpy()
    assert found(world, tmp_path, asked) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("line", LINES)
def test_training_finds_more_and_can_go_on_from_its_folder(
    line, world, attentive, questions, tmp_path
):
    options, given = options_of(line), {"questions": questions, "dev": questions}
    report = train(
        options, world, tmp_path / "a", retriever=attentive, steps=40, learning_rate=3e-3, **given
    )
    assert report.after.value > report.before.value
    again = train(options, world, tmp_path / "b", retriever=tmp_path / "a", steps=1, **given)
    assert again.before.value == pytest.approx(report.after.value)


def test_in_coil_disjoint_texts_score_only_their_cls_vectors(objective, world, tmp_path):
    made = objective(CoilTraining(dimensions=8))
    made.save(tmp_path, 0)
    tokenizer, body = hf.AutoTokenizer.from_pretrained(tmp_path), made.encoder.network

    def whole(text):
        ids = torch.tensor([tokenizer(text).input_ids])
        return made.encoder.projections["whole"](body(ids)[0][0, 0])

    texts = tiny_world.PASSAGES
    expected = np.array([(whole("goats") @ whole(text)).item() for text in texts])
    is_only_cls = abs(found(world, tmp_path, ["goats"])[0] - expected) < 0.01
    assert is_only_cls.tolist() == ["Goats" not in text for text in texts]
    assert is_only_cls.any() and not is_only_cls.all()


def test_in_coil_unknown_words_do_not_match_each_other(objective):
    made = objective(CoilTraining(dimensions=8))
    (query,), (passage,) = (
        made.searched([text], is_query) for text, is_query in [("東 goats", True), ("京", False)]
    )
    goats = made.encoder.reader.tokenizer.token_to_id("goats")
    assert query.keys[query.keys >= 0].tolist() == [goats]
    assert passage.keys[passage.keys >= 0].tolist() == [0]  # [UNK]


def test_citadels_added_losses_are_the_papers(objective, encoder):
    options = CitadelTraining(hard_negatives=False, passage_keys=5, router=0.5, l1=0.1, balance=2)
    made = objective(options)
    batch = list({each.positive: each for each in made.batch(0, 0)}.values())
    tokenizer = hf.AutoTokenizer.from_pretrained(encoder)

    def logits(texts):
        ids = (torch.tensor([tokenizer(text).input_ids]) for text in texts)
        return [made.encoder.network(each).logits[0, 1:-1] for each in ids]

    def pooled(texts):
        return torch.stack([each.relu().log1p().amax(0) for each in texts])

    def imbalance(texts):
        rows = torch.cat(texts)
        softmax = rows.softmax(1).sum(0) / len(texts)
        return sum(softmax[key] / len(texts) for key in rows.argmax(1))

    asked = logits(each.text for each in batch)
    passages = logits(made.corpus.documents(each.positive for each in batch))
    router = -(pooled(asked) @ pooled(passages).T).log_softmax(1).diag().mean()
    l1 = sum(each.relu().log1p().sort().values[:, -5:].sum() for each in passages) / len(batch)
    added = 0.5 * router + 0.1 * l1 + 2 * (imbalance(asked) + imbalance(passages))
    without = objective(replace(options, router=0, l1=0, balance=0)).loss(batch, 0)
    assert (made.loss(batch, 0) - without).item() == pytest.approx(added.item(), rel=1e-4)


def test_citadel_keeps_its_settings_and_prunes_as_its_dev_score_does(objective, world, tmp_path):
    made = objective(CitadelTraining(passage_keys=3, threshold=0.25))
    made.save(tmp_path, 0)
    assert chosen_search(None, ["query_keys=2"], tmp_path) == Citadel(300, 2, 3, 0.25)
    pruned = made.searched(tiny_world.PASSAGES, False)
    whole, _ = made._encoded(tiny_world.PASSAGES, False)
    rows = sum(len(each.keys) for each in pruned)
    assert len(pruned) < rows < sum(len(each.keys) for each in whole)
    searcher = omoide.Searcher(world, retriever=tmp_path, engine="torch")
    assert len(searcher._ranker.rankers[0]._vectors.complete()[1]) == rows


def test_citadel_needs_a_head(world, encoder, questions, tmp_path):
    hf.AutoModel.from_pretrained(encoder).save_pretrained(tmp_path / "bare")
    hf.AutoTokenizer.from_pretrained(encoder).save_pretrained(tmp_path / "bare")
    with pytest.raises(ModelError, match="no masked-LM head"):
        train("citadel", world, tmp_path / "out", retriever=tmp_path / "bare", questions=questions)


def test_the_lexical_axes_leave_out_what_every_passage_has():
    states, ones = np.array([[3, 0], [0, 1]], np.float32), np.ones(2, np.float32)
    passages = [Sampled(np.array([0, rare]), states, ones) for rare in range(1, 50)]
    ((common, rare),) = abs(lexical_axes(passages, 1))
    assert common < 1e-3 < rare
