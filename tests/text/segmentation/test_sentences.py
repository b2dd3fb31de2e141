import pytest
from hypothesis import given
from hypothesis import strategies as st

from omoide.text.segmentation import sentences

BITS = ["Word", "a", " ", " ", ". ", ",", "\n", "%s", "<b>", "</b>", "<br>", "😀", "{n}", "`a. B`"]


@given(st.lists(st.sampled_from(BITS), max_size=12).map("".join))
def test_parts_rejoin_exactly(text):
    for split in ("split_lines", "split_at_stops", "split_off_edges", "halve"):
        assert "".join(getattr(sentences, split)(text)) == text
    assert "".join(sentences.split_sentences(text, "en")) == text


@pytest.mark.parametrize(
    "parts",
    [
        ["Dr. Ito left.  ", "Run <code>a. B</code> now."],
        ["<b>It is due.</b> ", "<i>Pay</i> now."],
        ["You have {n, plural, other {Many. Too many.}} here."],
    ],
)
def test_where_sentences_end(parts):
    assert sentences.split_sentences("".join(parts), "en-GB") == parts


def test_where_text_is_cut():
    assert sentences.split_lines("a\r\n\nb\tc  d    e") == ["a\r\n\n", "b\t", "c  d    ", "e"]
    assert sentences.split_lines("-a, --all  show a  b") == ["-a, --all  ", "show a  b"]
    assert sentences.split_lines("a<br/>b") == ["a", "<br/>", "b"]
    assert sentences.halve("one two, three four five six") == ["one two, ", "three four five six"]
    assert sentences.split_off_edges("<b>🔥 a <i>b</i> c</b>") == ["<b>🔥 ", "a <i>b</i> c", "</b>"]
    assert sentences.split_off_edges("<b>a</b> b") == ["<b>a</b> b"]
