"""`ict` and `dpr`."""

import math

import pytest
import tiny_world
import torch

from omoide.formats.questions import LabelledQuestion
from omoide.methods.retrieval.resources import Setup
from omoide.methods.retrieval.training.dpr import Dpr
from omoide.methods.retrieval.training.ict import ClozeMaker, Ict
from omoide.methods.retrieval.training.shared.corpus import Corpus
from omoide.methods.retrieval.training.shared.dev_set import held_out_questions, held_out_sentences
from omoide.methods.retrieval.training.shared.linking import link
from omoide.methods.retrieval.training.shared.objective import contrastive_loss
from omoide.models.encoders.trainable import DualEncoder


def test_equal_scores_give_the_logarithm_of_twice_the_batch():
    loss = contrastive_loss(torch.ones(4, 8), range(4), range(8))
    assert float(loss) == pytest.approx(math.log(8))


def test_a_copy_of_the_positive_is_no_negative():
    loss = contrastive_loss(torch.ones(2, 4), [0, 1], [7, 7, 7, 3])
    assert float(loss) == pytest.approx(math.log(2))


def test_padding_changes_no_vector_and_search_gets_the_same(encoder):
    retriever, texts = DualEncoder(encoder, None), ["goats", tiny_world.PASSAGES[0]]
    together = retriever.passages(texts).detach()
    torch.testing.assert_close(together[0], retriever.passages(texts[:1])[0].detach())
    torch.testing.assert_close(together, torch.from_numpy(retriever.encoder.passages(texts)))


def test_a_hard_negative_is_a_hit_of_bm25_without_the_answer(objective):
    dpr = objective(Dpr())
    for asked in dpr.batch(0, 0):
        positive, negative = dpr.corpus.documents([asked.positive, asked.negative])
        assert asked.answers[0] in positive
        assert asked.answers[0] not in negative


def test_nine_sentences_in_ten_leave_their_passage(world):
    maker = ClozeMaker(Ict(sentences=1), Corpus([world], Setup()), 16)
    batches = [maker.batch(0, step) for step in range(100)]
    gone = [q not in b.blocks[r] for b in batches for q, r in zip(b.queries, b.rights, strict=True)]
    assert sum(gone) / len(gone) == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize("neighbours", [0, 3])
def test_a_cloze_leaves_a_sentence_and_skips_passages_of_one(passages_of, neighbours):
    memory = passages_of([*tiny_world.PASSAGES, "Goats like to eat the red leaves."])
    corpus = Corpus([memory], Setup())
    maker = ClozeMaker(Ict(keep=0, sentences=5, neighbours=neighbours), corpus, 8)
    for made in (maker.batch(0, step) for step in range(12)):
        assert len(set(made.places)) == 8
        assert len(corpus) - 1 not in made.places
        assert all(made.blocks)
        for query, right in zip(made.queries, made.rights, strict=True):
            assert query in corpus.entries[made.places[right]].text


def test_held_out_sentences_leave_the_corpus(world):
    corpus = Corpus([world], Setup())
    dev_set = held_out_sentences(corpus)
    assert len(dev_set.queries) == len(world) // 5
    for each in dev_set.queries:
        assert each.text in tiny_world.PASSAGES[each.positive]
        assert each.text not in corpus.entries[each.positive].text


def test_held_out_questions_share_no_passage_with_the_rest(world):
    corpus = Corpus([world], Setup())
    given = [
        LabelledQuestion(each["question"], tuple(each["answers"])) for each in tiny_world.QUESTIONS
    ]
    rest, dev_set = held_out_questions(corpus, link(corpus, given))
    assert len(rest) + len(dev_set.queries) == len(given)
    assert dev_set.queries
    assert not {each.positive for each in rest} & {each.positive for each in dev_set.queries}
