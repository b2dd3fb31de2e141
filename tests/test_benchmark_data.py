"""Rebuilding the benchmarks' data sets from message catalogs."""

import hashlib
import sys
from pathlib import Path

import pytest
from babel.messages import Catalog
from babel.messages.mofile import write_mo

with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(Path(__file__).parents[1])
    from benchmarks.data import corpora, rebuild


def compiled(path, messages):
    catalog = Catalog("de", fuzzy=False)
    for source, target in messages.items():
        catalog.add(source, target)
    with path.open("wb") as file:
        write_mo(file, catalog)
    return path


def test_a_source_keeps_its_first_translation_and_is_ordered_by_its_hash(tmp_path):
    files = [
        compiled(tmp_path / "b.mo", {"Open": "Offen", "Close": "Schließen", " ": " "}),
        compiled(
            tmp_path / "a.mo", {"Open\n": "Öffnen\n", ("file", "files"): ("Datei", "Dateien")}
        ),
    ]
    pairs = rebuild.read_catalogs(files)
    assert pairs == {"Open": "Öffnen", "Close": "Schließen", "file": "Datei"}
    assert list(pairs) == sorted(pairs, key=lambda text: hashlib.sha1(text.encode()).hexdigest())
    assert rebuild.read_catalogs(files, plurals=True) == pairs | {"files": "Dateien"}


def test_only_sentences_are_held_out_and_no_pair_is_lost():
    unfit = {"Too short": "Zu kurz", "the same on both": "the same on both", "a b\nc d": "e"}
    sentences = [(f"Open door number {n}", f"Öffne Tür {n}") for n in range(1001)]
    splits = rebuild.split(unfit | dict(sentences))
    assert splits["test"] == dict(sentences[:500])
    assert splits["dev"] == dict(sentences[500:1000])
    assert splits["train"] == unfit | dict(sentences[1000:])


def test_the_command_writes_what_benchmarks_read_and_says_if_it_differs(
    tmp_path, monkeypatch, capsys
):
    splits = {"train": {"Open": "Öffnen"}}
    recipes = {
        "kept": rebuild.Recipe(lambda folder: splits, rebuild.checksum(splits)),
        "updated": rebuild.Recipe(
            lambda folder: {"train": {"Open": "Auf"}}, rebuild.checksum(splits)
        ),
    }
    monkeypatch.setattr(rebuild, "RECIPES", recipes)
    monkeypatch.setattr(sys, "argv", ["rebuild", "--data", str(tmp_path)])
    rebuild.main()
    kept, updated = capsys.readouterr().out.splitlines()
    assert "is the same" in kept and "differs" in updated
    (pair,) = corpora.pairs(tmp_path, "kept", "train")
    assert (pair.source, pair.target) == ("Open", "Öffnen")
