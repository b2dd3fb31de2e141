import numpy as np
import pytest
import tiny_encoders
from lxml import html

from omoide.core.errors import InputError
from omoide.methods.retrieval.vocabulary_projection import projection
from omoide.tasks.inspect.findings import REMEDY, findings
from omoide.tasks.inspect.inspector import Inspector
from omoide.tasks.inspect.page import write_inspection
from omoide.text.segmentation.stop_words import stop_words


@pytest.fixture(scope="module")
def retriever(tmp_path_factory):
    folder = tiny_encoders.build("bert", tmp_path_factory.mktemp("encoder"))
    prompts = {"query": "the: ", "passage": "the the: "}  # They must not shift the offsets.
    return tiny_encoders.add_modules(folder, prompts=prompts)


@pytest.fixture
def inspector(retriever, passages_of):
    return lambda texts: Inspector(passages_of(texts), retriever=retriever, engine="torch")


@pytest.fixture
def staged(inspector, monkeypatch):
    """The vectors rank words as told, and dense misses #1. Also gives five known words."""
    encoder = inspector([])._encoder
    spellings = encoder.vocabulary.spellings
    plain = (each for each in spellings if len(each) > 4 and each.isascii() and each.isalpha())
    words = [each for each in plain if each not in stop_words("en")][:5]
    a, b, c, d, e = words
    made = inspector([f"The {a.title()} and the {b}, {c} ЖЖЖ{' the' * 60} {d} {e}.", f"The {c}."])
    tops = iter([[a, b, c], [b, e, c], [c]])

    def logits(_head, _vectors):
        found = np.zeros((1, len(spellings)))
        found[0, [spellings.index(each) for each in (a, d)]] = -1
        top = [spellings.index(each) for each in next(tops)]
        found[0, top] = np.arange(len(top), 0, -1)
        return found

    monkeypatch.setattr(projection, "HELD_SHARE", 3 / len(spellings))
    monkeypatch.setattr(type(made._head), "logits", logits)
    monkeypatch.setattr(made._dense, "rank", lambda *_: [[(2, 0.9), (1, 0.5)]])
    return made.inspect(f"the {a} {b} {d} ЖЖЖ", k=1, top=3), words


def test_a_miss_comes_first_with_the_words_that_were_lost(staged):
    inspection, (a, b, c, d, e) = staged
    miss, hit = inspection.passages
    assert (miss.reason, miss.dense_rank, miss.bm25_rank) == ("bm25", 2, 1)
    assert (hit.reason, hit.dense_rank, hit.bm25_rank) == ("dense", 1, None)
    assert [(w.word, w.fate, w.asked, w.shared) for w in miss.vector.words] == [
        (a.title(), "forgotten", True, False),
        (b, "held", True, True),
        (c, "held", False, True),
        ("ЖЖЖ", "unknown", True, False),
        (d, "unread", True, False),
    ]
    assert all(miss.vector.text[w.start : w.end] == w.word for w in miss.vector.words)
    assert {word.word for word in miss.missed} == {a.title(), d, "ЖЖЖ"}
    lists = miss.vector.holds, miss.shared, inspection.adds, miss.expanded
    assert [[token.word for token in each] for each in lists] == [[b, e, c], [b, c], [c], [c]]
    assert miss.vector.read < miss.vector.text.index(d)
    assert hit.vector.read == len(hit.vector.text)
    said, mend = findings(inspection)
    assert f"forgot “{a.title()}”, and the encoder stopped reading before “{d}”" in said
    assert mend == REMEDY


def test_the_page_marks_those_words_in_the_whole_text(staged, tmp_path):
    inspection, (a, _, _, d, _) = staged
    write_inspection(tmp_path / "page.html", inspection)
    (miss,) = html.parse(tmp_path / "page.html").xpath("//article[@class='miss']")
    assert miss.xpath(".//mark[@class='lost asked']/text()") == [a.title(), "ЖЖЖ", d]
    shown = "".join(each.text_content() for each in miss.find_class("text"))
    assert shown == inspection.passages[0].vector.text


def test_a_named_passage_small_memories_and_queries_without_words(inspector):
    made = inspector([])
    assert findings(made.inspect("anything")) == ["The memory is empty."]
    made.memory.add_text("?!")
    made.memory.add_text("東京都の天気は晴れ")
    for query in "the", "ЩЩЩ", "…", "京都の天気":
        inspection = made.inspect(query, k=9, passage=2)
        assert [(p.hit.entry.id, p.reason) for p in inspection.passages] == [
            (2, "named"),
            (1, "dense"),
        ]
        assert findings(inspection)
    words = inspection.passages[0].vector.words
    assert "".join(word.word for word in words if word.asked) == "京都の天気"


@pytest.mark.parametrize(
    "bad", [{"query": " "}, {"k": 0}, {"top": 0}, {"passage": 2}, {"passage": 1 << 70}]
)
def test_bad_requests(bad, inspector):
    with pytest.raises(InputError):
        inspector(["One passage."]).inspect(**{"query": "one"} | bad)
