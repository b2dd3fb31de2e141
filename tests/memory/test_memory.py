import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from omoide import Memory
from omoide.core.errors import InputError, LanguageError, StorageError
from omoide.memory.importing.inputs import import_files
from omoide.memory.memory import keeping_connections

EXAMPLE = Path(__file__).parents[2] / "examples/espresso.tmx"


def pairs_of(memory):
    return [(entry.source, entry.target) for entry in memory]


def tmx(path, source, target):
    path.write_text(
        f'<tmx version="1.4"><header srclang="{source}"/><body><tu>'
        f'<tuv xml:lang="{source}"><seg>Screen</seg></tuv>'
        f'<tuv xml:lang="{target}"><seg>{target}</seg></tuv></tu></body></tmx>'
    )
    return path


def test_an_import_says_what_it_added_and_skipped(memory_of, jsonl):
    memory = memory_of({"a": "A"})
    report = memory.add_file(jsonl([("b", "B"), ("a", "A"), ("c", " "), ("b", "B"), ("b", "Be")]))
    assert (report.added, report.skipped) == (2, {"blank": 1, "duplicate": 2})
    assert pairs_of(memory) == [("a", "A"), ("b", "B"), ("b", "Be")]


def test_a_faulty_file_adds_nothing_nor_do_the_files_beside_it(memory_of, jsonl):
    memory, good, bad = memory_of({"a": "A"}), jsonl([("b", "B")]), jsonl([("c", "C")], "bad.jsonl")
    bad.write_text(bad.read_text() + '{"source": "d", "tar')
    revision = memory.revision()
    with pytest.raises(InputError, match="line 2"):
        import_files(memory.path, [good, bad], (None, None))
    assert (pairs_of(memory), memory.revision()) == ([("a", "A")], revision)


def test_a_failed_first_import_makes_no_memory(tmp_path):
    with pytest.raises(InputError):
        import_files(tmp_path / "new", [tmp_path / "missing.tmx"], (None, None))
    assert not (tmp_path / "new").exists()


def test_correcting_and_correcting_back_gives_the_first_target(memory_of):
    memory = memory_of()
    first = memory.add("Save", "Speichern")
    assert memory.add("Save", "Sichern") == memory.lookup("Save")
    assert memory.add("Save", "Speichern").id == first.id == memory.lookup("Save").id
    assert len(memory) == 2


def test_an_older_file_does_not_undo_a_correction(memory_of, jsonl):
    memory = memory_of({"Save": "Sichern"})
    memory.add_file(jsonl([{"source": "Save", "target": "Speichern", "time": "2020-01-01"}]))
    assert memory.lookup("Save").target == "Sichern"


def test_a_date_in_the_future_does_not_outlast_a_correction(memory_of, jsonl):
    memory = memory_of()
    memory.add_file(jsonl([{"source": "Save", "target": "Speichern", "time": "2999-01-01"}]))
    memory.add("Save", "Sichern")
    assert memory.lookup("Save").target == "Sichern"


def test_equal_context_comes_before_the_newest(memory_of):
    memory = memory_of()
    memory.add("Order", "Bestellen", context="verb")
    memory.add("Order", "Reihenfolge", context="noun")
    targets = [memory.lookup("Order", context).target for context in ("verb", "noun", "x", None)]
    assert targets == ["Bestellen", "Reihenfolge", "Reihenfolge", "Reihenfolge"]
    assert memory.lookup("order") is None


def test_removing_a_file_keeps_what_another_supplied(memory_of, jsonl):
    memory = memory_of()
    memory.add_file(jsonl([("a", "A"), ("b", "B")], "first.jsonl"))
    memory.add_file(jsonl([("b", "B"), ("c", "C")], "second.jsonl"))
    assert memory.remove_origin("second.jsonl") == 1
    assert [(e.source, Path(e.origin.file).name, e.origin.line) for e in memory] == [
        ("a", "first.jsonl", 1),
        ("b", "first.jsonl", 2),
    ]
    with pytest.raises(InputError, match="No file named second"):
        memory.remove_origin("second.jsonl")


def test_an_unknown_id_removes_nothing_and_ids_are_never_reused(memory_of):
    memory = memory_of({"a": "A", "b": "B"})
    with pytest.raises(InputError, match="no entry 9"):
        memory.remove(1, 9)
    assert memory.remove(2, 2) == 1
    assert memory.add("c", "C").id == 3


@given(
    st.lists(st.tuples(st.booleans(), st.sampled_from("ab"), st.sampled_from("xyz")), max_size=8)
)
def test_any_history_agrees_with_a_list(tmp_path_factory, history):
    memory, newest_last = Memory.open(tmp_path_factory.mktemp("m"), create=True), {}
    for adding, *pair in history:
        known = newest_last.pop(tuple(pair), None)
        if adding:
            newest_last[tuple(pair)] = memory.add(*pair).id
            assert known in (None, newest_last[tuple(pair)])
        elif known:
            memory.remove(known)
    assert {(e.source, e.target): e.id for e in memory} == newest_last
    for source, target in dict(list(newest_last)).items():
        assert memory.lookup(source).target == target


def test_text_is_stored_as_it_came(memory_of):
    pair = " a\0b\r\n😀'\"; --", "\tÖ\u2028{} "
    assert pairs_of(memory_of([pair])) == [pair]


@pytest.mark.parametrize("pair", [("", "x"), ("x", " \n"), ("\ud800", "x")])
def test_an_unusable_pair_is_refused(memory_of, pair):
    with pytest.raises(InputError):
        memory_of().add(*pair)


def test_a_conflicting_variant_needs_the_memorys_own_language(memory_of, tmp_path):
    memory = memory_of()
    memory.add_file(tmx(tmp_path / "br.tmx", "en-US", "pt_br"))
    assert memory.languages == ("en-US", "pt-BR")
    portugal = tmx(tmp_path / "pt.tmx", "en-GB", "pt-PT")
    with pytest.raises(LanguageError, match='="pt-BR"'):
        memory.add_file(portugal)
    assert memory.add_file(portugal, ("en", "pt-BR")).added == 1
    assert memory.languages == ("en-US", "pt-BR")


def test_another_language_pair_is_refused(memory_of, tmp_path):
    memory = memory_of({"a": "A"})
    with pytest.raises(LanguageError, match="fr-CA"):
        memory.add_file(tmx(tmp_path / "fr.tmx", "en", "fr-CA"))
    with pytest.raises(LanguageError, match="en→de, not en→fr"):
        memory.add("b", "B", languages=("en", "fr"))


def test_a_newer_format_is_refused_and_left_alone(memory_of):
    file = memory_of({"a": "A"}).path / "entries.sqlite"
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA user_version = 2")
    before = file.read_bytes()
    with pytest.raises(StorageError, match=r"format version 2.*upgrade"):
        Memory.open(file.parent, create=True)
    assert file.read_bytes() == before


@pytest.mark.parametrize("create", [False, True])
@pytest.mark.parametrize("name", ["notes.txt", "entries.sqlite"])
def test_a_folder_that_is_no_memory_is_refused(tmp_path, name, create):
    (tmp_path / name).write_text("Something of the user's own, long enough for a header.")
    with pytest.raises(StorageError, match="not an omoide memory"):
        Memory.open(tmp_path, create=create)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_missing_memory_is_not_made_by_reading(tmp_path):
    with pytest.raises(StorageError, match="no memory at"):
        Memory.open(tmp_path / "typo")
    assert not (tmp_path / "typo").exists()


def test_a_file_as_memory_follows_its_edits_and_refuses_changes(jsonl):
    memory = Memory.open(jsonl([("a", "A"), ("b", "B")]))
    assert len(memory) == 2
    jsonl([("b", "Be")])
    assert pairs_of(memory) == [("b", "Be")]
    with pytest.raises(StorageError, match="only reads"):
        memory.add("c", "C")


def test_the_example_reads_with_its_own_languages():
    assert Memory.open(EXAMPLE).languages == ("en", "de")


def test_writers_side_by_side_lose_nothing(tmp_path):
    def write(number):
        Memory.open(tmp_path / "shared", create=True).add(f"source {number}", "target")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(40)))
    assert len(Memory.open(tmp_path / "shared")) == 40


@pytest.mark.parametrize("look", [1, 2, 3])
def test_a_folder_that_appears_while_opening_is_not_foreign(tmp_path, monkeypatch, look):
    folder, stat, looks = tmp_path / "shared", type(tmp_path).stat, []

    def made_after_a_look(path, **options):
        try:
            return stat(path, **options)
        finally:
            looks.append(path)
            if path == folder and looks.count(folder) == look:
                folder.mkdir(exist_ok=True)

    monkeypatch.setattr(type(tmp_path), "stat", made_after_a_look)
    assert len(Memory.open(folder, create=True)) == 0


def test_a_killed_import_leaves_the_memory_as_before_or_after(memory_of, jsonl):
    """Each kill comes once the journal exists: while the memory itself is being written."""
    size, chance, outcomes = 20_000, random.Random(0), []
    large = jsonl((f"source {n}", f"target {n}") for n in range(size))
    for attempt in range(4):
        memory = memory_of({"a": "A"}, f"memory{attempt}")
        command = [sys.executable, "-m", "omoide", "add", memory.path, large, "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            while not (memory.path / "entries.sqlite-journal").exists() and process.poll() is None:
                time.sleep(0.001)
            time.sleep(chance.uniform(0, 0.05) * attempt)
            if process.poll() is None:
                os.kill(process.pid, signal.SIGKILL)
        outcomes.append(len(memory))
        assert len(list(memory)) == outcomes[-1]
    assert 1 in outcomes
    assert set(outcomes) <= {1, size + 1}
    added = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["added"]
    assert added + outcomes[-1] == len(memory) == size + 1


def test_a_kept_connection_blocks_no_writer_and_sees_each_change(memory_of, monkeypatch):
    memory = memory_of({"one": "eins"})
    with keeping_connections():
        assert len(memory) == 1
        with ThreadPoolExecutor() as pool:
            pool.submit(Memory.open(memory.path).add, "two", "zwei").result(timeout=30)
        monkeypatch.setattr(sqlite3, "connect", None)
        assert memory.lookup("two").target == "zwei"
