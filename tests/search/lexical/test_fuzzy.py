import shutil
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omoide import Memory
from omoide.memory.derived.postings import FUZZY_FILE
from omoide.search.lexical import fuzzy
from omoide.search.lexical.fuzzy import FuzzyRetriever, fuzzy_score
from omoide.search.lexical.source_index import source_index
from omoide.text.segmentation.words import words


def found(memories, text):
    return [hit.entry.target for hit in FuzzyRetriever(memories).retrieve(text)]


@pytest.mark.parametrize(
    ("first", "second", "score"),
    [
        ("the red door is open", "the blue door is open", 0.8),
        ("", "", 1.0),
        ("a b", "c", 0.0),
        ("Save it.", "save it now.", 0.75),
        ("東京の塔", "東京の駅", 0.75),
        ("किताब खोलो", "किताब पढ़ो", 0.5),
    ],
)
def test_known_scores(first, second, score):
    assert fuzzy_score(words(first), words(second)) == pytest.approx(score)


@given(st.lists(st.sampled_from("abc"), max_size=6), st.lists(st.sampled_from("abc"), max_size=6))
def test_the_score_is_symmetric_and_within_its_two_bounds(first, second):
    score, longer = fuzzy_score(first, second), max(len(first), len(second))
    assert 0 <= score == fuzzy_score(second, first)
    assert (score == 1) == (first == second)
    shared = (Counter(first) & Counter(second)).total()
    assert score * longer <= shared + 1e-9 <= min(len(first), len(second)) + 1e-9


@given(
    st.lists(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=6), min_size=2, max_size=20)
)
def test_the_closest_entry_is_that_of_brute_force(tmp_path_factory, texts):
    (query, *sources), folder = texts, tmp_path_factory.mktemp("closest")
    (folder / "a.tsv").write_text(
        "source\ttarget\n" + "".join(f"{' '.join(s)}\tx\n" for s in sources)
    )
    memory = Memory.open(folder / "memory", create=True)
    memory.add_file(folder / "a.tsv", ("en", "de"))
    scores = [hit.score for hit in FuzzyRetriever([memory]).retrieve(" ".join(query))]
    assert max(scores, default=0) == max(fuzzy_score(query, each) for each in sources)


def test_only_an_exact_match_scores_one(memory_of):
    retriever = FuzzyRetriever([memory_of({"Save it": "x"})])
    assert [retriever.retrieve(text)[0].score for text in ("Save it ", "save it")] == [1, 0.99]
    assert retriever.retrieve("nothing shared") == []


def test_a_rare_word_is_covered_though_many_entries_are_closer(memory_of, jsonl):
    memory = memory_of()
    memory.add_file(jsonl([(f"could not open the file number {n}", "close") for n in range(200)]))
    memory.add("a long way from the input, but it has flange among all its other words", "rare")
    targets = found([memory], "could not open the flange")
    assert (targets[0], targets.count("rare"), len(targets)) == ("close", 1, 48)


def test_common_words_propose_no_entries_beyond_the_budget(memory_of, jsonl, monkeypatch):
    memory = memory_of()
    memory.add_file(jsonl([("the flange", "rare"), *((f"the {n}", "common") for n in range(50))]))
    monkeypatch.setattr(fuzzy, "SCANNED_POSTINGS", 10)
    assert found([memory], "the flange now") == ["rare"]
    assert len(found([memory], "the")) == 10


def test_a_correction_and_a_higher_memory_hide_other_targets(memory_of):
    low, high = memory_of({"open the door": "old", "a door": "other"}), memory_of(name="high")
    low.add("open the door", "corrected")
    assert found([high, low], "open the door now") == ["corrected", "other"]
    high.add("open the door", "priority")
    assert found([high, low], "open the door now") == ["priority", "other"]


def test_a_change_by_another_handle_is_seen_at_once(memory_of):
    memory = memory_of({"open the door": "first"})
    retriever = FuzzyRetriever([memory])
    assert len(retriever.retrieve("the door")) == 1
    added = Memory.open(memory.path).add("the door", "second")
    assert retriever.retrieve("the door")[0].entry == added
    Memory.open(memory.path).remove(1, added.id)
    assert retriever.retrieve("the door") == []


@given(st.lists(st.lists(st.sampled_from("abcd"), max_size=4).map(" ".join), max_size=8))
def test_postings_that_caught_up_equal_fresh_ones(tmp_path_factory, history):
    memory = Memory.open(tmp_path_factory.mktemp("m"), create=True)
    index = source_index(memory)
    for source in history:
        if source:
            memory.add(source, "target")
        elif len(memory):
            memory.remove(next(iter(memory)).id)
        index.at()
    from_disk = source_index(memory).at()
    shutil.rmtree(memory.path / "derived", ignore_errors=True)  # An empty index is not saved.
    fresh = source_index(memory).at()
    assert np.array_equal(index.at().to_array(), fresh.to_array())
    assert np.array_equal(from_disk.to_array(), fresh.to_array())
    assert np.array_equal(index.at().lengths, fresh.lengths)


def test_the_quick_check_wants_all_words_in_one_entry_and_ignores_placeholders(memory_of):
    retriever = FuzzyRetriever([memory_of({"Open <b>the</b> door": "a", "Close it": "b"})])
    texts = "open [X1X]the[X2X] door!", "Close the door", "Open sesame", "%s"
    assert [retriever.has_words_of(text) for text in texts] == [True, False, False, True]


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[:-8], lambda b: b"junk" * 99, lambda b: b[:-16] + bytes(16)],
)
def test_damaged_postings_are_made_again(memory_of, damage):
    memory = memory_of({"open the door": "first", "close the window": "second"})
    table = source_index(memory).at().to_array()
    path = memory.path / "derived" / FUZZY_FILE
    path.write_bytes(damage(path.read_bytes()))
    assert np.array_equal(source_index(memory).at().to_array(), table)


def test_postings_of_another_history_are_not_trusted(memory_of):
    memory = memory_of({"open the door": "first"})
    backup = (memory.path / "entries.sqlite").read_bytes()
    memory.add("apples", "lost")
    assert found([memory], "apples") == ["lost"]
    (memory.path / "entries.sqlite").write_bytes(backup)
    memory.add("pears", "same id")
    assert found([memory], "pears") == ["same id"]
