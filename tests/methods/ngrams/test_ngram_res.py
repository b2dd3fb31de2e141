"""N-grams beside a network: `ngram` and `ngram-res`."""

import math

import pytest
import torch
from tiny_causal import prose

from omoide import OmoideError, Translator
from omoide.core.seams import CHARACTERS, Prediction, Query
from omoide.decoding.scoring import predictions
from omoide.methods.ngrams.interpolated import InterpolatingMixer, Ngram, likeliest_weight
from omoide.methods.ngrams.ngram_res import NgramRes, NgramResTraining, residual
from omoide.methods.ngrams.token_model import Counting, log_q_of
from omoide.methods.resources import Resources
from omoide.methods.training.data import TrainingData
from omoide.methods.training.examples import tokenise_entries, training_examples
from omoide.search.lexical.fuzzy import FuzzyRetriever
from omoide.tasks.complete.completer import Completer
from omoide.tasks.train import train

CHANCE = torch.Generator().manual_seed(0)
LOGITS, LOG_Q = torch.randn(2, 3, 7, generator=CHANCE).log_softmax(-1)


def mixer_of(options, model, *memories):
    return options.mixer(Resources(model, memories, FuzzyRetriever(memories)))


def from_ngrams(mixing, model, output):
    """What a mixing adds to a network that knows nothing."""
    flat = torch.full((len(output), 1, model.info.vocabulary), -math.log(model.info.vocabulary))
    return mixing.step(Prediction(flat, flat), torch.tensor(output, dtype=torch.int64)).log_probs


@pytest.mark.parametrize(
    ("logits", "log_q", "alpha", "expected"),
    [
        (LOGITS, LOG_Q, 0, LOGITS),
        (LOGITS, torch.full((3, 7), -math.log(7)), 0.7, LOGITS),
        (torch.zeros(3, 7), LOG_Q, 1, LOG_Q),
        (LOGITS, LOG_Q + 5, 0.3, (LOGITS.exp() * LOG_Q.exp() ** 0.3).log().log_softmax(-1)),
    ],
    ids=["α = 0", "a uniform Q", "zero logits", "another C"],
)
def test_the_residual(logits, log_q, alpha, expected):
    torch.testing.assert_close(residual(logits, log_q, alpha).log_softmax(-1), expected)


def test_annealing():
    def alphas(*options):
        return [NgramResTraining(*options).alpha_at(done) for done in (0, 0.25, 0.5, 1)]

    assert alphas(0.4) == [0.4] * 4
    assert alphas(0.4, 0.5) == pytest.approx([0.4, 0.2, 0, 0])
    assert alphas(0.4, 0.5, 0.2) == pytest.approx([0.4, 0.3, 0.2, 0.2])


@pytest.mark.parametrize("family", ["gpt2", "llama"])
@pytest.mark.parametrize("order", [1, 2, 5])
def test_training_and_use_get_the_scalar_recursion(tiny_lm, passages_of, family, order):
    model, (text,) = tiny_lm(family, "torch"), prose(1, 150, seed=1)
    memory = passages_of(prose(20))
    ngrams = Counting(order, False).estimate(tokenise_entries(model, memory), model.info.vocabulary)
    (tokens,) = tokenise_entries(model, passages_of([text], "other"))
    sequence = [*model.sequence(text), model.info.end]
    expected = torch.tensor(ngrams.log_probs([tokens.target]) * math.log(10)).float()
    expected = expected[1 - len(sequence) :]

    dense = torch.cat([log_q_of(ngrams, each) for each in training_examples(model, [tokens])])
    assert dense.shape[1] == model.info.vocabulary
    torch.testing.assert_close(dense.exp().sum(1), torch.ones(len(dense)))
    torch.testing.assert_close(dense[range(len(dense)), sequence[1:]], expected)

    mixing = mixer_of(Ngram(0.25, order), model, memory).start(
        [Query("", (), opening=sequence[:1])]
    )
    mixed, plain = [], []
    for prediction, output, right in predictions(model, sequence):
        mixed.append(mixing.step(prediction, output).log_probs.gather(2, right).flatten())
        plain.append(prediction.log_probs.gather(2, right).flatten())
    wanted = (0.25 * expected.exp() + 0.75 * torch.cat(plain).exp()).log()
    torch.testing.assert_close(torch.cat(mixed), wanted)


def test_rows_keep_their_first_tokens_and_ignore_padding(tiny_lm, passages_of):
    memory = passages_of(prose(20))
    for model in tiny_lm("llama"), tiny_lm("gpt2"):
        mixer, token = mixer_of(Ngram(1.0), model, memory), model.sequence(prose(1)[0])[1]
        padded, bare = (
            from_ngrams(mixer.start([Query("", ())]), model, [row])
            for row in ([-1, -1, token], [token])
        )
        assert padded.equal(bare)
    mixing = mixer.start([Query("", (), opening=model.sequence(text)[:1]) for text in prose(2)])
    before = from_ngrams(mixing, model, [[], []])
    mixing.reorder([1, 1, 0], 1)
    assert not before[0].equal(before[1])
    assert from_ngrams(mixing, model, [[], [], []]).equal(before[[1, 1, 0]])


def test_a_character_beyond_the_vocabulary_is_the_unknown_token(tiny, memory_of):
    model, memory = tiny(), memory_of({"Try again": "Sie ☃ die Tür"})
    mixing = mixer_of(NgramRes(1.0), model, memory).start([Query("", ())])
    target = model.tokenizer.target("Sie ☃ die Tür")
    place = target.index(CHARACTERS + ord("☃"))
    assert from_ngrams(mixing, model, [target[:place]]).argmax() == model.info.unknown
    assert from_ngrams(mixing, model, [target[: place + 1]]).argmax() == target[place + 1]


@pytest.mark.parametrize("beam", [1, 3])
def test_ngrams_alone_write_their_text(checkpoint, memory_of, beam):
    target = "Speichern Sie zuerst den Entwurf."
    memory = memory_of(dict.fromkeys(prose(5, 4), target))
    translator = Translator(memory, model=checkpoint("t5"), method=Ngram(1.0), beam=beam, fast=True)
    assert translator.translate("Save the draft first.").text == target


def test_the_counts_are_kept_and_follow_the_memory(tiny_lm, passages_of, monkeypatch):
    model, memory = tiny_lm(), passages_of(prose(20))
    first, second = (mixer_of(Ngram(), model, memory) for _ in range(2))

    def scores(mixer):
        return from_ngrams(mixer.start([Query("", ())]), model, [model.sequence("Try")])

    assert first.prepare() == 20
    with monkeypatch.context() as patch:
        patch.delattr(InterpolatingMixer, "_tune")
        assert second.prepare() == 0
        assert scores(first).equal(before := scores(second))
    memory.add_text("Try 123")
    assert not scores(second).equal(before)
    for path in memory.path.rglob("ngrams-*.npy"):
        path.write_bytes(path.read_bytes()[:-8])
    assert mixer_of(Ngram(), model, memory).prepare() == 21


def test_tuning_may_choose_any_weight():
    high, low = torch.tensor([0.5, 0.5]), torch.tensor([0.1, 0.1])
    assert (likeliest_weight(high, low), likeliest_weight(low, high)) == (0, 1)
    assert likeliest_weight(torch.tensor([1.0, 0, 0, 0]), torch.tensor([0, 1.0, 1, 1])) == 0.75


@pytest.mark.parametrize("size", [0, 1, 30])
def test_any_memory_serves_the_default(checkpoint, passages_of, size):
    completer = Completer(passages_of(prose(size)), model=checkpoint("gpt2"), method="ngram")
    scored = completer.perplexity(prose(3, seed=1))
    assert (scored.perplexity < scored.plain_perplexity) == bool(size)
    assert completer.complete("Try", max_length=3).text


def test_fusion_must_be_asked_for_and_is_named(tiny_lm, passages_of, caplog):
    model, memory = tiny_lm(), passages_of(prose(3))
    with pytest.raises(OmoideError, match="not trained with ngram-res"):
        mixer_of(NgramRes(), model, memory)
    assert mixer_of(NgramRes(0.0), model, memory).start([Query("", ())]) is None
    assert "shallow fusion" in caplog.text


def test_no_text_is_helped_by_its_own_fold_or_another_domain(tiny_lm, passages_of):
    model = tiny_lm("gpt2", "torch")
    mine, other = prose(8), ["0123456789 " * 9, "9876543210 " * 9]

    def loss(domains, folds):
        memories = [passages_of(texts, str(hash(tuple(texts)))) for texts in domains]
        data = TrainingData(model, memories, memories[0])
        objective = NgramResTraining(1.0, folds=folds).objective(data)
        return objective.loss(training_examples(model, objective.domains[0])[:1], 0).item()

    assert loss([mine], 1) < loss([mine], 4) - 0.5
    assert loss([mine], 4) == loss([[mine[0], other[0], *mine[2:]], other], 4)
    assert loss([mine], 4) != loss([[*mine[:2], other[0], *mine[3:]]], 4)


def test_the_memory_switches_the_domain(checkpoint, passages_of, tmp_path):
    domains = prose(24), [" ".join(str(n * m) for m in range(9)) for n in range(1, 25)]
    memories = [passages_of(texts[2:], str(place)) for place, texts in enumerate(domains)]
    train(NgramResTraining(0.5), memories, tmp_path / "out", model=checkpoint("gpt2"), steps=4)
    completers = [Completer(each, model=tmp_path / "out", engine="torch") for each in memories]
    for place, texts in enumerate(domains):
        scores = [each.perplexity(texts[:2]).perplexity for each in completers]
        assert scores[place] < scores[1 - place]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (Ngram, {"weight": 1.5}),
        (Ngram, {"order": 0}),
        (NgramRes, {"alpha": math.nan}),
        (NgramResTraining, {"alpha": -1}),
        (NgramResTraining, {"anneal": 2}),
        (NgramResTraining, {"final_alpha": 0.05}),
        (NgramResTraining, {"folds": 0}),
    ],
)
def test_bad_options(kind, options):
    with pytest.raises(OmoideError, match="choose"):
        kind(**options)
