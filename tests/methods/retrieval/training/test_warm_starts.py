"""`ict`'s whitening, and `orqa`'s start from an extractive reader."""

import numpy as np
import pytest
import safetensors.torch
import tiny_world
import torch
import transformers as hf

import omoide
from omoide.methods.reading.orqa import LONGEST_SPAN, SCORER_FILE, SpanScorer
from omoide.methods.retrieval.resources import Setup
from omoide.methods.retrieval.training.ict import SHRINKAGE, Ict, short_queries
from omoide.methods.retrieval.training.orqa import OrqaTraining, matching_spans
from omoide.methods.retrieval.training.shared.corpus import Asked, Corpus
from omoide.methods.trained import Trained
from omoide.models.encoders.arrays import normalised
from omoide.models.encoders.encoder import Encoder
from omoide.models.encoders.heads import load_head
from omoide.models.encoders.sentences import SentenceEncoder
from omoide.models.encoders.spans import SpanReader, WindowSplitter
from omoide.models.encoders.trainable import DualEncoder
from omoide.tasks.train import train

QUESTION, TEXTS = "Where does the kaven grow?", tiny_world.PASSAGES


@pytest.fixture(scope="module")
def extractive(tmp_path_factory):
    folder = tiny_world.masked_lm(tmp_path_factory.mktemp("extractive"))
    hf.BertForQuestionAnswering.from_pretrained(folder).save_pretrained(folder)
    return folder


def test_whitening_is_saved_and_later_training_keeps_it(world, encoder, questions, tmp_path):
    still = {"questions": questions, "steps": 1, "learning_rate": 1e-12}
    report = train("ict", world, tmp_path / "a", retriever=encoder, **still)
    plain = train(Ict(whiten=False), world, tmp_path / "b", retriever=encoder, **still)
    assert report.before.value == pytest.approx(plain.before.value)
    assert report.after.value == pytest.approx(report.after.controls["whitening alone"])

    start, corpus = SentenceEncoder(encoder, "torch", None), Corpus([world], Setup())
    raw = start.passages(TEXTS, raw=True).astype(float)
    crops = start.queries(short_queries(corpus, [*range(len(TEXTS))]), raw=True)
    differences = [each - raw[n % len(raw)] for n, each in enumerate(crops)]
    centred, covariance = raw - raw.mean(0), np.mean([np.outer(d, d) for d in differences], 0)
    covariance += SHRINKAGE * covariance.diagonal().mean() * np.eye(len(covariance))
    products = centred @ np.linalg.inv(covariance) @ centred.T
    cosines = products / np.sqrt(np.outer(products.diagonal(), products.diagonal()))

    train("dpr", world, tmp_path / "c", retriever=tmp_path / "a", **still)
    for name in "ac":
        retriever = DualEncoder(str(tmp_path / name), None)
        for vectors in (retriever.encoder.queries(TEXTS), retriever.passages(TEXTS).detach()):
            np.testing.assert_allclose(vectors @ vectors.T, cosines, atol=1e-3)
    np.testing.assert_allclose(retriever.encoder.passages(TEXTS, raw=True), raw, atol=1e-5)
    assert load_head(retriever.encoder, None).kind == "true"
    unwhitened = SentenceEncoder(str(tmp_path / "b"), "torch", None).passages(TEXTS)
    np.testing.assert_allclose(unwhitened, normalised(raw), atol=1e-5)


def spans_of(folder, text, scorer=None):
    reader = Encoder(folder, "states", "torch", None)
    (cut,) = WindowSplitter(reader).cut(QUESTION, [text])
    states = torch.from_numpy(reader.each([cut.encoding])[0])
    return cut, (scorer or SpanScorer(reader.checkpoint))(states, cut, text).detach()


def test_spans_start_with_the_margins_of_the_extractive_reader(extractive):
    (window,) = SpanReader(extractive, "torch", None).read(QUESTION, TEXTS[:1])
    _, scores = spans_of(extractive, TEXTS[0])
    for first in range(len(scores)):
        for last in range(first, min(first + LONGEST_SPAN, len(scores))):
            margin = window.logits[first, 0] + window.logits[last, 1] - window.no_answer
            assert float(scores[first, last - first]) == pytest.approx(margin, abs=1e-5)


def test_the_loss_is_that_of_the_equations(objective, extractive):
    orqa = objective(OrqaTraining(candidates=len(TEXTS), early=0), extractive)
    priors = orqa.retriever.queries([QUESTION])[0].detach() @ orqa._index.vectors.T / 0.05
    right, total, lacking = 0, 1, 1
    share = priors.softmax(0)[["Lisbon" not in text for text in TEXTS]].sum()
    for text, chance in zip(TEXTS, priors.softmax(0), strict=True):
        cut, scores = spans_of(extractive, text)
        masses = chance * scores.exp()
        right += masses[matching_spans(cut, text, ["Lisbon"])].sum()
        total += masses.sum()
        lacking += 0 if "Lisbon" in text else masses.sum() / share
    loss = orqa.loss([Asked(QUESTION, ("Lisbon",), 0)], 0).detach()
    torch.testing.assert_close(loss, (total / right).log() + lacking.log(), atol=1e-3, rtol=0)


@pytest.mark.parametrize("asked_only", [True, False])
def test_the_early_loss_leaves_out_passages_that_no_question_is_about(
    objective, extractive, passages_of, asked_only
):
    memory = passages_of([*TEXTS, "Goats eat grass."])
    orqa, without = (
        objective(OrqaTraining(early=early, asked_only=asked_only), extractive, memory)
        for early in (100, 0)
    )
    places = {each.positive for each in orqa.questions} if asked_only else range(len(memory))
    assert (len(TEXTS) in places) != asked_only
    weights = (orqa.retriever.queries([QUESTION])[0] @ orqa._index.vectors.T / 0.05).exp()
    right = sum(weights[p] for p in places if "Lisbon" in orqa.corpus.entries[p].text)
    batch = [Asked(QUESTION, ("Lisbon",), 0)]
    early = orqa.loss(batch, 0) - without.loss(batch, 0)
    assert early.item() == pytest.approx((weights[[*places]].sum() / right).log().item(), abs=1e-4)


@pytest.mark.parametrize(
    ("frozen", "rank"), [(True, "mean reciprocal rank"), (False, "exact match")]
)
def test_a_frozen_readers_few_answers_do_not_choose_the_best_step(
    objective, extractive, frozen, rank
):
    with torch.no_grad():
        score = objective(OrqaTraining(frozen=frozen), extractive).score(trained=True)
    assert (score.ranked_by or score.name) == rank


@pytest.mark.parametrize("frozen", [True, False])
def test_no_answer_teaches_the_reader_and_not_the_retriever(objective, extractive, frozen):
    orqa = objective(OrqaTraining(frozen=frozen), extractive)
    orqa.loss([Asked(QUESTION, ("Atlantis",), 0)], 0).backward()
    moved = {
        name
        for name, part in orqa.module.items()
        if any(each.grad is not None and each.grad.any() for each in part.parameters())
    }
    assert moved == ({"scorer"} if frozen else {"scorer", "reader"})


def test_a_folder_abstains_unless_it_is_from_before_no_answer(
    world, encoder, extractive, questions, tmp_path
):
    def ask(**given):
        return omoide.Answerer(world, model=tmp_path, rerank=False, engine="torch", **given).ask(
            QUESTION
        )

    train(
        "orqa", world, tmp_path, retriever=encoder, model=extractive, questions=questions, steps=1
    )
    weights = safetensors.torch.load_file(path := tmp_path / "reader" / SCORER_FILE)
    for bias, abstains in ((20.0, True), (-20.0, False)):
        safetensors.torch.save_file(weights | {"none.bias": torch.tensor([bias])}, path)
        assert (ask().text is None) == abstains
        assert ask(abstain=False).text

    old = {name: each for name, each in weights.items() if not name.startswith(("none", "edges"))}
    safetensors.torch.save_file(old | {"rest.2.weight": torch.zeros(1, 256)}, path)
    Trained("orqa", ask="orqa").save(tmp_path)
    answer = ask()
    assert answer.text
    assert 0 < answer.score < 0.02  # All spans of a passage share its probability.
