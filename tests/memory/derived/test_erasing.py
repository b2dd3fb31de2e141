"""Removed text is in no file of its memory, and the cache keeps no text longer than it must."""

import os
import random
import shutil
import sqlite3
import zlib

import numpy as np
import pytest
import tiny_encoders
from releases.in_process import served

from omoide import Completer, Memory, Searcher, Translator
from omoide.core.errors import InputError
from omoide.memory.derived.digests import pair_digest, text_digest
from omoide.memory.derived.folder import Borrowed
from omoide.memory.derived.key_files import KeyFile
from omoide.memory.derived.key_log import KeyLog, LogRows
from omoide.search.datastore.keys import KeyStore
from omoide.search.lexical.source_index import source_index

SECRET = "zebra window cable draft house door"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OMOIDE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(autouse=True)
def without_secure_delete(monkeypatch):
    """As most builds of SQLite are, though not Debian's."""
    connect = sqlite3.connect

    def insecure(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA secure_delete = OFF")
        return connection

    monkeypatch.setattr(sqlite3, "connect", insecure)


def holding(folder, data):
    return {path.name for path in folder.rglob("*") if path.is_file() and data in path.read_bytes()}


def by_id(memory, entry, _):
    memory.remove(entry.id)


def by_origin(memory, _, file):
    memory.remove_origin(file)


def by_replacing(memory, entry, _):
    memory.add("the door", "die Tür", replacing=[entry.id])


def through_the_server(memory, entry, _):
    with served(memory.path) as http:
        assert http.delete(f"api/memories/1/entries/{entry.id}").status_code == 204


@pytest.mark.parametrize("remove", [by_id, by_origin, by_replacing, through_the_server])
def test_a_pair_leaves_no_trace_and_the_others_keep_their_keys(memory_of, jsonl, tiny, remove):
    memory, model = memory_of({"the house": "das Haus"}), tiny()
    memory.add_file(file := jsonl([(SECRET, "Geheimwort")]))
    entry = memory.lookup(SECRET)
    for method in "gated", "knn-mt", "ngram":
        Translator(memory, model=model.name, method=method).index()
    Searcher(memory, method="bm25").index()
    traces = {
        b"zebra": {"entries.sqlite"},
        b"Geheimwort": {"entries.sqlite"},
        np.array(model.tokenizer.source(SECRET)[0], "<i4").tobytes(): {
            "short-keys.sqlite",
            "whole-keys.sqlite",
        },
        zlib.crc32(b"zebra").to_bytes(4, "little"): {"postings-3.npy"},
    }
    assert all(files <= holding(memory.path, data) for data, files in traces.items())
    assert any(memory.path.glob("derived/*/ngrams-*.npy"))
    remove(memory, entry, file)
    assert not any(holding(memory.path, data) for data in traces)
    assert not any(memory.path.glob("derived/*/ngrams-*.npy"))
    assert KeyStore(memory, model).complete() == len(memory) - 1
    assert Translator(memory.path, method="fuzzy").match("the big house").target == "das Haus"


def test_a_passage_leaves_no_trace_and_the_others_keep_their_vectors(
    passages_of, tmp_path, checkpoint
):
    memory, file = passages_of(), tmp_path / "notes.md"
    file.write_text(f"# Notes\n\nthe house\n\n# More\n\n{SECRET}")
    memory.add_file(file)
    encoder = tiny_encoders.build("bert", tmp_path / "encoder")

    def index(memory):
        return [
            Searcher(memory.path, method="bm25").index(),
            Searcher(memory.path, method="dense", retriever=encoder).index(),
            Completer(memory.path, model=checkpoint("gpt2"), method="knn-lm").index(),
        ]

    def sizes(memory):
        files = (path for path in memory.path.glob("derived/**/*") if path.is_file())
        return {p.relative_to(memory.path): p.stat().st_size for p in files if p.suffix != ".json"}

    assert index(memory) == [2, 2, 2]
    file.write_text("# Notes\n\nthe house")
    assert memory.add_file(file).removed == 1
    assert not holding(memory.path, b"zebra")
    (clean := passages_of(name="clean")).add_file(file)
    index(clean)
    assert sizes(memory) == sizes(clean)
    assert index(memory) == [0, 0, 0]
    assert Searcher(memory.path, method="bm25").search("house").hits


def test_an_index_in_the_layout_of_an_earlier_version_is_erased(memory_of):
    memory = memory_of({"the house": "das Haus", SECRET: "Geheimwort"})
    entry, word = memory.lookup(SECRET), zlib.crc32(b"zebra")
    table = np.array([*memory.revision(), word << 32 | entry.id], np.uint64)
    memory.derived.save_array("postings-2.npy", table)
    assert holding(memory.path, word.to_bytes(4, "little")) == {"postings-2.npy"}
    memory.remove(entry.id)
    assert not holding(memory.path, word.to_bytes(4, "little"))


def test_no_copy_stays_where_sqlite_moved_a_row(memory_of, jsonl):
    memory, ids = memory_of(), random.Random(0).sample(range(1, 601), 550)
    memory.add_file(jsonl((f"<{id}> " + "x" * (id % 90), "y") for id in range(1, 601)))
    for start in range(0, len(ids), 50):
        memory.remove(*ids[start : start + 50])
    data = (memory.path / "entries.sqlite").read_bytes()
    assert [id for id in ids if f"<{id}> ".encode() in data] == []


def test_keys_in_the_cache_and_damaged_ones_go_too(memory_of, cache):
    memory = memory_of({"the house": "das Haus", SECRET: "Geheimwort"})
    borrowed, rows = Borrowed(memory.path), np.frombuffer(b"zebra!", np.float16)[None]
    records = {pair_digest(entry, False): entry.source.encode() for entry in memory}
    KeyFile(borrowed, "model", True).write(records, "model", "int8")
    KeyLog(memory.derived, "model").append([LogRows.of(text_digest(SECRET), [1], rows)], {})
    (memory.path / "derived/model/log.json").write_text("damaged")
    assert holding(cache, b"zebra")
    assert holding(memory.path / "derived", b"zebra")
    memory.remove(memory.lookup(SECRET).id)
    assert holding(cache, b"zebra") == holding(memory.path, b"zebra") == set()
    assert holding(cache, b"the house")
    shutil.rmtree(memory.path)
    memory_of(name="other")
    assert not holding(cache, b"the house")


def test_a_files_copy_is_private_follows_it_and_goes_with_it(jsonl, cache, tiny, memory_of):
    previous = os.umask(0o022)
    try:
        memory = Memory.open(file := jsonl([("the house", "das Haus"), (SECRET, "Geheimwort")]))
        KeyStore(memory, tiny()).index()
        source_index(memory).at()
    finally:
        os.umask(previous)
    paths = [cache / "memories", *cache.glob("memories/**/*")]
    assert {"entries.sqlite", "short-keys.sqlite"} <= {path.name for path in paths}
    assert [path for path in paths if path.stat().st_mode & 0o077] == []
    jsonl([("the house", "das Haus")])
    assert len(memory) == 1
    assert not holding(cache, b"zebra")
    assert not holding(cache, zlib.crc32(b"zebra").to_bytes(4, "little"))
    assert KeyStore(memory, tiny()).complete() == 0
    file.unlink()
    memory_of()
    assert [*cache.glob("memories/*")] == []


def test_a_copy_goes_as_soon_as_its_user_misses_the_file(jsonl, cache):
    memory = Memory.open(file := jsonl([(SECRET, "Geheimwort")]))
    file.unlink()
    with pytest.raises(InputError):
        len(memory)
    assert not holding(cache, b"zebra")


def test_a_restored_backup_is_searched_whole(passages_of):
    memory = passages_of(["window window", "window"])
    backup = (memory.path / "entries.sqlite").read_bytes()

    def found():
        return {hit.entry.id for hit in Searcher(memory, method="bm25").search("window").hits}

    assert found() == {1, 2}
    memory.add_text("red window")
    memory.remove(1)
    shutil.copytree(memory.path / "derived", memory.path.with_name("pruned"))
    assert found() == {2, 3}
    shutil.copytree(memory.path.with_name("pruned"), memory.path / "derived", dirs_exist_ok=True)
    (memory.path / "entries.sqlite").write_bytes(backup)
    assert found() == {1, 2}
