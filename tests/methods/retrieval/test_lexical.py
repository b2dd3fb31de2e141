import json
import math
import random
import shutil
from collections import Counter

import bm25s
import numpy as np
import pytest

from omoide.core.errors import InputError
from omoide.methods.retrieval.bm25 import Bm25
from omoide.methods.retrieval.resources import Setup
from omoide.methods.retrieval.tfidf import TfIdf, ngrams
from omoide.search.lexical.documents import documents, languages_of
from omoide.text.segmentation.stop_words import stop_words

both = pytest.mark.parametrize("method", [Bm25(), TfIdf()], ids=["bm25", "tfidf"])
QUERIES = ["w1", "w2 w2 w30", "w0 w5 w7 unheard", "w11 w3"]


def texts(count, seed=0):
    rng = random.Random(seed)
    words, weights = [f"w{n}" for n in range(40)], [1 / n for n in range(1, 41)]
    made = (" ".join(rng.choices(words, weights, k=rng.randint(3, 20))) for _ in range(count))
    return list(dict.fromkeys(made))


@pytest.fixture
def many(passages_of, jsonl):
    memory = passages_of()
    memory.add_file(jsonl([{"text": text} for text in texts(120)]))
    return memory


def rank(memory, query, method=None, k=1000):
    return (method or Bm25()).ranker(memory, Setup()).rank([query], k)[0]


def ids(*arguments, **options):
    return [id for id, _ in rank(*arguments, **options)]


def test_bm25_of_two_passages(passages_of):
    assert rank(passages_of(["x y", "u v"]), "x") == [(1, pytest.approx(math.log(2)))]


def test_a_letter_is_no_stop_word(passages_of):
    assert ids(passages_of(["This is vitamin E.", "This is vitamin D."]), "vitamin D") == [2, 1]


@pytest.mark.parametrize(("k1", "b"), [(1.2, 0.75), (0.9, 0.4), (0, 1)])
def test_bm25_matches_a_naive_loop(many, k1, b):
    held = {id: text.split() for id, text in documents(many)}
    mean = sum(map(len, held.values())) / len(held)
    for query in QUERIES:
        expected = Counter()
        for term in query.split():
            holders = {id: words for id, words in held.items() if term in words}
            idf = math.log(1 + (len(held) - len(holders) + 0.5) / (len(holders) + 0.5))
            for id, words in holders.items():
                tf = words.count(term)
                expected[id] += idf * tf * (k1 + 1) / (tf + k1 * (1 - b + b * len(words) / mean))
        ranking = rank(many, query, Bm25(k1, b))
        assert dict(ranking) == pytest.approx(dict(expected))
        assert ranking == sorted(ranking, key=lambda hit: (-hit[1], hit[0]))
        assert rank(many, query, Bm25(k1, b), k=7) == ranking[:7]


def test_bm25_matches_bm25s_but_for_a_factor(many):
    peer = bm25s.BM25(k1=1.2, b=0.75)
    peer.index([text.split() for _, text in documents(many)], show_progress=False)
    expected = peer.get_scores(["w2", "w2", "w30"]) * 2.2
    scores = dict(rank(many, "w2 w2 w30", Bm25(1.2, 0.75)))
    assert [scores.get(entry.id, 0) for entry in many] == pytest.approx(expected, rel=1e-5)


def test_tfidf_matches_a_naive_loop(many):
    held = {id: Counter(ngrams(text, frozenset())) for id, text in documents(many)}
    for query in QUERIES:
        expected = Counter()
        for term, repeats in Counter(ngrams(query, frozenset())).items():
            holders = [id for id in held if term in held[id]]
            idf = max(0, math.log((len(held) - len(holders) + 0.5) / (len(holders) + 0.5)))
            for id in holders:
                expected[id] += math.log1p(repeats) * idf * math.log1p(held[id][term]) * idf
        ranking = rank(many, query, TfIdf())
        assert dict(ranking) == pytest.approx(dict(expected))
        assert rank(many, query, TfIdf(), k=7) == ranking[:7]


def test_tfidf_drops_ngrams_with_stop_words_or_punctuation():
    found = ngrams("The Caf\xe9 Royal, seat of kings", stop_words("en"))
    assert found == ["cafe\u0301", "royal", "seat", "kings", "cafe\u0301 royal"]


def test_tfidf_finds_one_of_two_passages_with_a_score_of_zero(passages_of):
    assert rank(passages_of(["x z", "u v"]), "u", TfIdf()) == [(2, 0)]


@pytest.mark.parametrize("method", ["bm25", "tfidf"])
def test_separate_processes_score_identically(many, run, monkeypatch, method):
    printed = []
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        printed.append(
            run("search", "w11 w3", "-m", many.path, "--method", method, "--json").stdout
        )
        shutil.rmtree(many.path / "derived")
    assert printed[0] == printed[1]
    assert json.loads(printed[0])["hits"][0]["score"] > 0


@both
def test_incremental_and_fresh_builds_agree(many, method):
    ranker = method.ranker(many, Setup())
    assert (ranker.prepare(), ranker.prepare()) == (len(many), 0)
    for step, text in enumerate(texts(4, seed=1)):
        many.add_text(text)
        many.remove(step + 1)
        assert ranker.prepare() == 1
        many.remove(many.add_text(f"w1 passing{step}").id)
        warm = ranker.rank(QUERIES, 1000)
        assert method.ranker(many, Setup()).rank(QUERIES, 1000) == warm
        shutil.rmtree(many.path / "derived")
        assert method.ranker(many, Setup()).rank(QUERIES, 1000) == warm


@both
def test_the_next_request_sees_a_change(many, method):
    ranker = method.ranker(many, Setup())
    assert ranker.rank(["zebra"], 5) == [[]]
    added = many.add_text("zebra")
    assert ranker.rank(["zebra"], 5)[0][0][0] == added.id
    assert method.ranker(many, Setup()).prepare() == 1  # The rest comes from the file.
    many.remove(*(entry.id for entry in many))
    assert ranker.rank(["zebra w1"], 5) == [[]]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-9] + b"\x7f" + data[-8:],
        lambda data: data[:128] + bytes(len(data) - 128),
    ],
)
def test_a_damaged_index_is_remade(many, damage):
    before = rank(many, "w1 w9")
    (file,) = (many.path / "derived").glob("terms-*")
    whole = file.read_bytes()
    assert np.load(file, mmap_mode="r").dtype == np.int64
    file.write_bytes(damage(whole))
    assert rank(many, "w1 w9") == before
    assert file.read_bytes() == whole


def test_an_index_of_another_history_is_not_used(many, passages_of):
    rank(many, "w1")
    other = passages_of(["w1 w2"], "other")
    shutil.copytree(many.path / "derived", other.path / "derived")
    assert ids(other, "w1") == [1]


@both
def test_nothing_to_find(passages_of, method):
    assert rank(passages_of(name="empty"), "word", method) == []
    assert rank(passages_of(["...", "the of"], "wordless"), "word", method) == []
    memory = passages_of(["The cat is on the mat.", "The dog is in the fog."])
    for query in ("", "?!", "unheard", "the is on"):
        assert rank(memory, query, method) == []


@pytest.mark.parametrize(
    ("language", "passages", "query"),
    [
        ("en", ["It is on the hill.", "They were running to the houses."], "the house"),
        ("de", ["Es liegt auf dem Berg.", "Sie wohnen in den alten Häusern."], "das Haus"),
        ("fr", ["Il est sur la colline.", "Nous avons vu les chevaux."], "le cheval"),
        ("ru", ["Он был на горе.", "Она не читала эти книги."], "книга"),
        (None, ["京の都は古い。", "東京都に住んでいます。"], "東京"),
        (None, ["犬が走る。", "黒猫が寝ている。"], "猫"),
        (None, ["ページを開く。", "サーバーをＳＱＬで止める。"], "ｻｰﾊﾞｰ sql"),
        (None, ["今天天气很好。", "我在北京大学读书。"], "北京"),
        (None, ["날씨가 좋다", "학교에서 공부한다"], "학교"),
    ],
)
def test_languages(passages_of, language, passages, query):
    memory = passages_of(passages)
    assert languages_of(memory) == (language,)
    assert ids(memory, query)[0] == 2


def test_tfidf_reads_japanese(passages_of):
    memory = passages_of(["京の東。", "東京都に住む。", "犬", "猫", "鳥"])
    assert ids(memory, "東京", TfIdf()) == [2, 1]


def test_the_language_follows_the_text(passages_of):
    memory = passages_of(["Houses"])
    ranker = Bm25().ranker(memory, Setup())
    assert ranker.rank(["house"], 5) == [[]]
    memory.add_text("It is on the hill.")
    assert ranker.rank(["house"], 5)[0][0][0] == 1


def test_language_options(passages_of):
    memory = passages_of(["Häuser", "the houses"])
    assert ids(memory, "Haus", Bm25(language="de-CH")) == [1]
    assert ids(memory, "house", Bm25(stem=False)) == []
    assert ids(memory, "the", Bm25(stop_words=False)) == [2]
    with pytest.raises(InputError, match="not a language code"):
        rank(memory, "Haus", Bm25(language="../x"))


@pytest.mark.parametrize("options", [{"k1": -1}, {"k1": math.nan}, {"b": 1.5}])
def test_bad_options(options):
    with pytest.raises(InputError, match="set it"):
        Bm25(**options)
