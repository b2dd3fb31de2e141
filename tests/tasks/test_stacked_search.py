import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny_causal import prose
from tiny_encoders import build

from omoide import Memory, Searcher
from omoide.memory.stack import open_stack
from omoide.methods.retrieval.hybrid import Hybrid

WORDS = st.sampled_from(["lamp", "lamps", "oil", "fog", "horn", "wick", "the", "is"])
TEXTS = st.lists(WORDS, min_size=1, max_size=6).map(" ".join)


def whole_and_stack(folder, texts, cut):
    memories = []
    for name, part in {"whole": texts, "first": texts[:cut], "second": texts[cut:]}.items():
        (folder / f"{name}.jsonl").write_text("\n".join(json.dumps({"text": t}) for t in part))
        memories.append(Memory.open(folder / f"{name}.jsonl"))
    return memories[0], memories[1:]


def scored(memory, query, k=10, **options):
    return [
        (hit.entry.text, hit.score) for hit in Searcher(memory, **options).search(query, k).hits
    ]


@settings(max_examples=15)
@given(st.lists(TEXTS, min_size=2, max_size=12, unique=True), TEXTS, st.data())
def test_two_memories_rank_as_one_that_holds_both(tmp_path_factory, texts, query, data):
    # This makes the first memory English; the second may be too terse to tell.
    texts = ["it is of the " * 5, *texts]
    cut, k = data.draw(st.integers(1, len(texts) - 1)), data.draw(st.integers(1, 8))
    whole, stack = whole_and_stack(tmp_path_factory.mktemp("stack"), texts, cut)
    for method in ("bm25", "tfidf"):
        assert scored(stack, query, k, method=method) == scored(whole, query, k, method=method)


@pytest.mark.parametrize("reranks", [False, True])
def test_fusion_and_reranking_see_the_stack_whole(reranks, tmp_path):
    options = {
        "method": Hybrid(language="en"),
        "retriever": build("bert", tmp_path / "encoder"),
        "rerank": reranks and build("bert", tmp_path / "judge", labels=1),
    }
    whole, stack = whole_and_stack(tmp_path, prose(40), 25)
    expected = dict(scored(whole, "the door", 30, **options))
    assert dict(scored(stack, "the door", 30, **options)) == pytest.approx(expected, abs=0.02)


def test_a_change_in_one_memory_reweighs_the_other(passages_of):
    a, b = passages_of(["lamp oil", "fog"], "a"), passages_of(["horn"], "b")
    searcher = Searcher([a, b], method="bm25")
    rare = searcher.search("lamp").hits[0].score
    b.add_text("lamp wick")
    first, second = searcher.search("lamp").hits
    assert (first.entry.memory, second.entry.memory) == (str(a.path), str(b.path))
    assert first.score == second.score < rare


def test_memories_of_other_languages_keep_their_own_counts(passages_of):
    english = passages_of(["The lamp is on.", "The horn is off."], "en")
    german = passages_of(["Das Horn ist nicht zu hören."], "de")
    assert scored([english, german], "lamp", method="bm25") == scored(
        english, "lamp", method="bm25"
    )


def test_a_memory_given_twice_counts_once(passages_of, tmp_path):
    memory = passages_of(["lamp"])
    (tmp_path / "link").symlink_to(memory.path)
    spellings = [memory, memory, tmp_path / "link", f"{memory.path}/../passages/"]
    assert len(scored(spellings, "lamp", method="bm25")) == 1
    assert open_stack(spellings, "passages") == [memory]


def test_a_file_is_a_memory_for_each_pair_of_languages(tmp_path):
    (tmp_path / "t.csv").write_text("en,de,fr\nlamp,Lampe,lanterne\n")
    both = [Memory.open(tmp_path / "t.csv", languages=("en", to)) for to in ("de", "fr")]
    assert [h.entry.target for h in Searcher(both).search("lamp").hits] == ["Lampe", "lanterne"]


@pytest.mark.parametrize("method", ["bm25", "tfidf"])
def test_an_ignored_retriever_is_mentioned(method, passages_of, caplog):
    Searcher(passages_of(["lamp"]), method=method, retriever="any")
    assert f"{method} searches by words alone and ignores retriever=" in caplog.text
