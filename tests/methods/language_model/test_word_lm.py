import pytest
import torch
from tiny_causal import prose

from omoide import Completer, OmoideError
from omoide.methods.language_model.word_lm import WordLM, word_tokenizer
from omoide.models.torch.training.scratch import PADDING, SPECIALS, Shape
from omoide.models.torch.training.word_network import new_word_network, word_losses
from omoide.tasks.train import train

SIZES = {"layers": 1, "width": 16, "heads": 2, "context": 16, "head": 8}
PASSAGES = prose(30)


def test_ids_fall_in_frequency_and_rare_words_are_unknown():
    words = word_tokenizer(["b a, a b", "a c,"], 2)
    assert [words.id_to_token(id) for id in range(len(SPECIALS), 7)] == [" a", " b", ","]
    assert words.decode(words.encode("a c, b").ids) == " a <unk>, b"


@pytest.mark.parametrize("kinds", [(False, False), (True, False), (False, True), (True, True)])
def test_the_quick_loss_is_that_of_a_distribution_over_all_words(kinds):
    torch.manual_seed(0)
    network = new_word_network(Shape(1, 16, 2, 16, 0.0, 16), 40, [6, 20], *kinds).eval()
    tokens = torch.tensor([[4, 39, 7, 20, 5], [19, 6, 30, PADDING, PADDING]])
    logits = network(input_ids=tokens[:, :-1]).logits
    if kinds[0]:
        torch.testing.assert_close(logits.exp().sum(-1), torch.ones(2, 4))
    wanted = -logits.log_softmax(-1).gather(2, tokens[:, 1:, None])[tokens[:, 1:] != PADDING]
    torch.testing.assert_close(word_losses(network, tokens), wanted[:, 0])


@pytest.mark.parametrize(
    "options", [{}, {"adaptive_softmax": True, "adaptive_input": True}, {"ngram_res": 0.3}]
)
def test_the_folder_scores_and_completes(options, passages_of, tmp_path):
    memory, text = passages_of(PASSAGES), " ".join(PASSAGES[0].split()[:5])
    folder, dev = tmp_path / "lm", passages_of([text], "dev")
    report = train(WordLM(**SIZES, **options), memory, folder, steps=15, dev=dev)
    assert report.after.value < report.before.value
    completer = Completer(memory, model=folder)
    assert completer.perplexity(text).tokens == 4
    assert completer.complete("the", max_length=3).text
    again = train(WordLM(**SIZES, **options), memory, folder, steps=15, dev=dev)
    assert again == report


def test_adaptive_layers_load_as_they_were_saved(passages_of, tmp_path):
    options = WordLM(**SIZES, adaptive_softmax=True, adaptive_input=True)
    memory, folder = passages_of(PASSAGES), tmp_path / "lm"
    first = train(options, memory, folder, steps=10)
    second = train("fine-tune", memory, tmp_path / "more", model=folder, steps=1)
    assert second.before.value == pytest.approx(first.after.value, rel=1e-4)


def test_a_memory_with_no_repeated_word_or_of_pairs_is_refused(passages_of, memory_of, tmp_path):
    with pytest.raises(OmoideError, match="No word occurs 2 times"):
        train("word-lm", passages_of(["Just three words"]), tmp_path / "a")
    with pytest.raises(OmoideError, match="holds pairs"):
        train("word-lm", memory_of({"a": "b"}), tmp_path / "b")
