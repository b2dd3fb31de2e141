import pytest

import omoide
from omoide.core.errors import InputError
from omoide.text.segmentation.excerpts import excerpt
from omoide.text.segmentation.terms import Analyser


def found(memory, query, k=10):
    return [hit.entry.text for hit in omoide.Searcher(memory, method="bm25").search(query, k).hits]


def test_titles_are_searched_and_duplicates_are_one_hit(jsonl):
    twice = [{"_id": name, "title": "Lamps", "text": "They burn oil."} for name in "ab"]
    file = jsonl([*twice, {"_id": "c", "text": "The horn."}, {"_id": "d", "text": ""}])
    (hit,) = omoide.Searcher(file, method="bm25").search("lamp", k=99).hits
    assert (hit.entry.name, hit.entry.context) == ("a", "Lamps")


def test_results_keep_the_order_of_their_queries(passages_of):
    searcher = omoide.Searcher(passages_of(["lamp", "horn"]), method="bm25")
    results = searcher.search_many(iter(["horn", " ", "lamp"]), 1)
    assert [[hit.entry.id for hit in result.hits] for result in results] == [[2], [], [1]]
    assert searcher.search_many([]) == []


def test_memories_merge_and_the_first_wins_ties(passages_of):
    a, b = passages_of(["horn fog", "lamp oil"], "a"), passages_of(["lamp wick", "horn fog"], "b")
    assert found([a, b], "lamp") == ["lamp oil", "lamp wick"]
    assert found([b, a], "lamp", k=1) == ["lamp wick"]
    assert found([a, b], "lamp wick") == ["lamp wick", "lamp oil"]


def test_a_concordance_reads_each_side_in_its_language(memory_of):
    memory = memory_of({"Sa_ve the files": "Dateien speichern", "Not a house": "Keine Häuser"})
    assert found(memory, "saving") == found(memory, "Datei") == ["Sa_ve the files"]
    assert found(memory, "Haus") == found(memory, "not") == ["Not a house"]


def test_an_empty_memory(passages_of):
    assert found(passages_of(), "lamp") == []
    assert omoide.Searcher(passages_of(), method="bm25").index() == 0


def test_bad_requests(passages_of):
    memory = passages_of(["lamp"])
    for request, message in [
        (lambda: found(memory, "lamp", k=0), "1 hit or more"),
        (lambda: found(memory, "\ud800"), "not valid Unicode"),
        (lambda: found(None, "lamp"), "no memory"),
        (lambda: omoide.Searcher(memory, method="bm25").search_many("lamp"), "pass a list"),
        (lambda: omoide.Searcher(memory, method="knn-lm"), "no method for `search`"),
    ]:
        with pytest.raises(InputError, match=message):
            request()


@pytest.mark.parametrize(
    ("text", "query", "width", "shown"),
    [
        ("The oil\nlamps burn.", "the lamp oil", None, "The [oil lamps] burn."),
        ("東京都に住む", "東京都", None, "[東京都]に住む"),
        ("oil " + "ab " * 30 + "lamp oil" + " cd" * 30, "lamp oil", 20, "…ab [lamp oil] cd cd…"),
        ("one two three four five six", "lamp", 15, "one two three…"),
    ],
)
def test_excerpts(text, query, width, shown):
    pieces = excerpt(text, query, Analyser("en"), width)
    assert "".join(f"[{piece}]" if marked else piece for piece, marked in pieces) == shown


def test_an_english_word_is_not_taken_for_another_languages_stop_word(passages_of):
    searcher = omoide.Searcher(passages_of(["Close the door.", "Open door"]), method="bm25")
    assert len(searcher.search("door").hits) == 2
