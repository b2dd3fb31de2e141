import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from tiny_pairs import PAIRS

from omoide.methods.subwords.vocabulary import SubwordVocabulary, pieces_of

TEXTS = [*PAIRS, *PAIRS.values()]
ANY_TEXT = st.lists(st.sampled_from([*"aeo \n\t▁#é́語😀", "the", " door", "</s>"])).map("".join)


@pytest.fixture(scope="module")
def vocabulary():
    return SubwordVocabulary.learn(TEXTS, 60, 5)


@pytest.fixture(scope="module")
def tokenizers(vocabulary):
    return vocabulary.bpe(), vocabulary.bpe(0.3), vocabulary.wordpiece(), vocabulary.unigram()


@given(ANY_TEXT | st.text())
@example("語" * 300)
def test_pieces_spell_any_text(tokenizers, text):
    for tokenizer in tokenizers:
        pieces = pieces_of(tokenizer, text)
        assert "".join(pieces) == text
        assert all(pieces)


def test_an_unseen_character_is_a_piece_of_its_own(tokenizers):
    for tokenizer in tokenizers:
        assert pieces_of(tokenizer, "a 語語x") == list("a 語語x")


def test_decoding_inverts_encoding(tokenizers):
    for tokenizer in tokenizers:
        for text in [*TEXTS, "  two  spaces, %1 and ## "]:
            assert tokenizer.decode(tokenizer.encode(text, add_special_tokens=False).ids) == text


def test_pieces_stay_within_a_word_and_the_limit(vocabulary):
    assert vocabulary.longest_piece == 5
    assert not any(" " in piece[1:] for piece in vocabulary.pieces)


def test_no_dropout_is_bpe_all_of_it_is_characters_and_some_varies(vocabulary):
    text = "Open the door and the window"
    assert len(pieces_of(vocabulary.bpe(0), text)) < 0.6 * len(text)
    assert pieces_of(vocabulary.bpe(1e-9), text) == pieces_of(vocabulary.bpe(), text)
    assert pieces_of(vocabulary.bpe(1), text) == list(text)
    sampling = vocabulary.bpe(0.3)
    assert len({tuple(pieces_of(sampling, text)) for _ in range(30)}) > 5


def test_wordpiece_takes_the_longest_match_and_bpe_the_earliest_merge():
    vocabulary = SubwordVocabulary.learn(["bc"] * 3 + ["ab"] * 2, 2, 4)
    assert pieces_of(vocabulary.wordpiece(), "abc") == ["ab", "c"]
    assert pieces_of(vocabulary.bpe(), "abc") == ["a", "bc"]


@given(st.text("thedorwin", min_size=1, max_size=9))
def test_unigram_finds_the_most_probable_pieces(vocabulary, word):
    scores = dict(json.loads(vocabulary.unigram().to_str())["model"]["vocab"])

    def best(rest):
        ends = (end for end in range(1, len(rest) + 1) if rest[:end] in scores)
        return max((scores[rest[:end]] + best(rest[end:]) for end in ends), default=0)

    found = pieces_of(vocabulary.unigram(), word)
    assert sum(scores[piece] for piece in found) == pytest.approx(best(word))


def test_learning_again_gives_the_same_ids(vocabulary):
    again = SubwordVocabulary.learn(TEXTS, 60, 5)
    assert again.digest == vocabulary.digest
    assert again.unigram().get_vocab() == vocabulary.unigram().get_vocab()
