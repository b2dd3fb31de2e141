import textwrap
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from omoide.text.segmentation.passages import MOST_WORDS, count_words, cut_paragraph


def cut(text):
    return [text[start:end] for start, end in cut_paragraph(text)]


def sentence(words, end="."):
    return " ".join(["Word", *["word"] * (words - 1)]) + end


PIECES = st.sampled_from(
    [
        "word ",
        "It ends. ",
        "a, ",
        "Mr. ",
        "\n",
        "\n- ",
        "思い出",
        "。",
        "」",
        "ไทย",
        "e\u0301",
        "x" * 90,
    ]
) | st.text(max_size=6)


@given(st.lists(st.tuples(PIECES, st.sampled_from([1, 2, 30, 199, 450])), max_size=12))
def test_cutting_loses_nothing_and_keeps_to_the_limit(runs):
    text = "".join(piece * times for piece, times in runs)
    spans, passages = cut_paragraph(text), cut(text)
    assert all(before[1] <= after[0] for before, after in pairwise(spans))
    assert "".join("".join(passages).split()) == "".join(text.split())
    for passage in passages:
        assert passage == passage.strip()
        assert 0 < len(passage.split()) <= count_words(passage) <= MOST_WORDS


@pytest.mark.parametrize(
    ("sentences", "sizes"),
    [
        ([10] * 20, [200]),
        ([10] * 22, [110, 110]),
        ([10] * 45, [150, 150, 150]),
        ([20, 190], [20, 190]),
        ([3000], [200] * 15),
        ([402], [134] * 3),
    ],
)
def test_sizes_are_as_even_as_the_sentences_allow(sentences, sizes):
    assert [len(each.split()) for each in cut(" ".join(map(sentence, sentences)))] == sizes


@pytest.mark.parametrize("middle", ["Mr. Smith", "the U.S. Army", "J. Smith", "etc. and"])
def test_an_abbreviation_ends_no_sentence(middle):
    second = f"{sentence(60, '')} {middle} {sentence(100)}"
    assert cut(f"{sentence(50)} {second}") == [sentence(50), second]


def test_wrapped_lines_stay_together():
    sentences = [" ".join(["Name"] * words) + "." for words in (170, 70)]
    passages = cut(textwrap.fill(" ".join(sentences), 72))
    assert [each.replace("\n", " ") for each in passages] == sentences
    assert "\n" in passages[0]


@pytest.mark.parametrize("line", ["- an item, of six words", sentence(45, "")])
def test_lines_that_are_not_wrapped_stay_whole(line):
    passages = cut("\n".join([line] * 41))
    assert len(passages) > 1
    assert {each for passage in passages for each in passage.split("\n")} == {line}


def test_japanese_is_cut_at_its_full_stops():
    passages = cut("彼は「これは私の大切な思い出です。」" * 100)
    assert all(each.endswith("。」") and 250 < len(each) < 500 for each in passages)


@pytest.mark.parametrize("unit", ["思", "x", "ไม่", ". ", ".", "a\n", " ", "1"])
def test_text_without_pauses_is_cut_too(unit):
    assert all(len(each) <= 2000 for each in cut(unit * 30_000))
