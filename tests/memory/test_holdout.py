import os

import pytest

from omoide import Memory, Translator
from omoide.core.errors import InputError, StorageError
from omoide.memory import holdout
from omoide.memory.holdout import HeldOut, dedup_key, hold_out
from omoide.search.datastore import keys

PAIRS = {f"Open file {n} now": f"Datei {n} jetzt öffnen" for n in range(40)}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Save as", "  SAVE\u00a0 as\n", True),
        ("Save as", "„Save as…“", True),
        ("Save as", "Save &As...", True),
        ("Save as", "_Save as:", True),
        ("Save as", "Sa~ve as", True),
        ("Save as", "&amp;Save as", True),
        ("保存", "保存(&S)。", True),
        ("Café", "CAFE\u0301", True),
        ("%s not found", "{0} not found.", True),
        ("%s not found", "not found", False),
        ("Wait 1.5 s", "Wait 15 s", False),
        ("Save as", "Save all", False),
    ],
)
def test_what_counts_as_a_duplicate(first, second, same):
    assert (dedup_key(first) == dedup_key(second)) == same


def test_the_sample_is_a_seeded_tenth_up_to_a_limit(memory_of, monkeypatch):
    memories = [memory_of(PAIRS)]
    pairs, _, held = hold_out(memories)
    assert held == HeldOut(sample=4, entries=4, total=40, seed=0)
    assert all(PAIRS[pair.source] == pair.target for pair in pairs)
    assert hold_out(memories)[0] == pairs != hold_out(memories, seed=1)[0]
    monkeypatch.setattr(holdout, "LARGEST_DEFAULT", 3)
    assert [hold_out(memories, size)[2].sample for size in (None, 20)] == [3, 20]


def test_duplicates_go_from_every_memory_and_the_newest_is_the_reference(memory_of):
    first = memory_of(PAIRS)
    for source in PAIRS:
        first.add(f"&{source}…", "neu", context="menu")
    second = memory_of({source.upper(): "anders" for source in PAIRS} | {"Hi": "Moin"}, "second")
    pairs, rest, held = hold_out([first, second], 5)
    assert held == HeldOut(sample=5, entries=15, total=121, seed=0)
    assert {(pair.target, pair.context) for pair in pairs} == {("neu", "menu")}
    assert [len(each) for each in rest] == [len(list(each)) for each in rest] == [70, 36]
    numbers = {pair.source.split()[2] for pair in pairs}
    assert not numbers & {word for each in rest for e in each for word in e.source.split()}
    translator = Translator(rest, method="fuzzy")
    assert all(0 < translator.match(pair.source).score < 1 for pair in pairs)
    assert translator.match("Hi").memory == str(second.path)


def test_later_entries_stay_hidden_and_nothing_can_be_changed(memory_of):
    memory = memory_of(PAIRS)
    (pair,), (rest,), _ = hold_out([memory], 1)
    memory.add(pair.source, "später")
    assert rest.lookup(pair.source) is None
    with pytest.raises(StorageError, match="change the memory itself"):
        rest.add("Hi", "Moin")


@pytest.mark.parametrize("method", ["gated", "knn-mt"])
@pytest.mark.parametrize("indexed", [True, False])
def test_keys_are_borrowed_and_the_folder_never_changes(
    memory_of, checkpoint, monkeypatch, method, indexed
):
    memory, model = memory_of(PAIRS), checkpoint("marian")
    if indexed:
        Translator(memory, model=model, method=method).index()
    before, made, make_keys = contents(memory.path), [], keys.make_keys
    monkeypatch.setattr(
        keys, "make_keys", lambda m, texts, short: made.extend(texts) or make_keys(m, texts, short)
    )

    def translate():
        pairs, rest, _ = hold_out([memory], 10)
        translator = Translator(rest, model=model, method=method, max_length=6)
        results = translator.translate_many(pair.source for pair in pairs)
        lent = {entry.source for result in results for entry in result.entries}
        assert not lent & {pair.source for pair in pairs}

    translate()
    translate()
    assert len(made) == (0 if indexed else 30)
    assert contents(memory.path) == before


def test_postings_are_not_shared_with_a_read_only_memory(memory_of, monkeypatch):
    memory = memory_of(PAIRS)
    monkeypatch.setattr(os, "access", lambda *_: False)  # Permissions do not bind root.
    (pair,), rest, _ = hold_out([memory], 1)
    nearly = pair.source + " please"
    for each, is_found in [(rest, False), (memory, True), (hold_out([memory], 1)[1], False)]:
        assert (Translator(each).match(nearly).source == pair.source) == is_found


def test_a_file_serves_as_the_memory(jsonl):
    path = jsonl(PAIRS.items())
    _, (rest,), _ = hold_out([Memory.open(path)])
    assert (rest.path, len(rest), len(Memory.open(path))) == (path, 36, 40)


@pytest.mark.parametrize(
    ("size", "sample", "cause"),
    [(0, None, "too small"), (9, None, "too small"), (12, 12, "smaller"), (12, 0, "1 sentence")],
)
def test_an_impossible_sample_is_refused(memory_of, size, sample, cause):
    with pytest.raises(InputError, match=cause):
        hold_out([memory_of(list(PAIRS.items())[:size])], sample)
