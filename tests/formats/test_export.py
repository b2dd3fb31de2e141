import csv
import subprocess
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lxml import etree

from omoide.core.entries import Entry, Languages, Origin
from omoide.core.errors import InputError
from omoide.formats.export import write_entries
from omoide.formats.json.jsonl import entry_record
from omoide.formats.pairs import declared_languages, read_pairs

EN_DE = Languages("en", "de")
TIME = datetime(2024, 3, 5, 9, 15, tzinfo=UTC)
CHARACTERS = st.characters(codec="utf-8", min_codepoint=32, exclude_characters="\ufffe\uffff")
TRICKY = st.sampled_from(["\r\n", "\r", "\t", "&#xB;", "<![CDATA[", "]]>", "{1}", "\u2028", " "])
SYNTAX = st.sampled_from([*"\n\"',;=+-@\\", "[omoide 3]", "en", "de", "%s"])
TEXT = st.lists(CHARACTERS | TRICKY | SYNTAX, min_size=1).map("".join).filter(str.strip)


def entry(source, target, context=None, name=None):
    return Entry(3, source, target, context, name, TIME, Origin("a.po", 12), "acme")


def test_entry_record():
    assert entry_record(entry("a", "b", "menu")) == {
        "id": 3,
        "source": "a",
        "target": "b",
        "name": None,
        "context": "menu",
        "time": "2024-03-05T09:15:00+00:00",
        "origin": "a.po:12",
    }


@pytest.mark.parametrize(
    "name", ["a.jsonl", "a.jsonl.gz", "a.tmx", "a.tmx.gz", "a.csv", "a.tsv.gz"]
)
@settings(derandomize=True, max_examples=25, deadline=None, suppress_health_check=list(HealthCheck))
@given(rows=st.lists(st.tuples(TEXT, TEXT, st.none() | TEXT, st.none() | TEXT), min_size=1))
def test_round_trip(name, rows, tmp_path):
    path = tmp_path / name
    assert write_entries(path, (entry(*row) for row in rows), EN_DE) == len(rows)
    found = [(p.source, p.target, p.context, p.name, p.time) for p in read_pairs(path, EN_DE)]
    assert found == [(*row, TIME) for row in rows]


@pytest.mark.parametrize("name", ["a.po", "a.xlf"])
@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(rows=st.lists(st.tuples(st.just("Save") | TEXT, TEXT, st.none() | TEXT), min_size=1))
def test_round_trip_without_times(name, rows, tmp_path):
    path = tmp_path / name
    entries = [replace(entry(*row, "name"), id=number) for number, row in enumerate(rows)]
    assert write_entries(path, entries, EN_DE) == len(rows)
    assert [(p.source, p.target, p.context) for p in read_pairs(path, EN_DE)] == rows
    if name == "a.po":
        assert compile_po(path) == ""


def compile_po(path):
    command = ["msgfmt", "-c", "-o", path.with_suffix(".mo"), path]
    return subprocess.run(command, capture_output=True, text=True, check=True).stderr


def test_a_compiled_export_serves_the_newest_target(tmp_path):
    newest = replace(entry("Save", "Sichern"), id=1, time=TIME + timedelta(days=1))
    entries = [newest, entry("Save", "Retten"), replace(entry("\na", "b\n"), id=4)]
    write_entries(tmp_path / "a.po", entries, EN_DE)
    compile_po(tmp_path / "a.po")
    assert '\n\nmsgid "Save"\nmsgstr "Sichern"\n' in (tmp_path / "a.po").read_text()
    found = {(p.source, p.target, p.context) for p in read_pairs(tmp_path / "a.mo", EN_DE)}
    assert found == {("Save", "Sichern", None), ("Save", "Retten", None), ("\na", "b\n", None)}


def test_what_gettext_reserves_is_refused(tmp_path):
    with pytest.raises(InputError, match="Entry 3"):
        write_entries(tmp_path / "a.po", [entry("a\x04b", "c")], EN_DE)


def test_formulas_stay_text(tmp_path):
    texts = ["=1+1", "+1", "-v", "@me", " =1", "\tx", "'=1", "'Tis"]
    write_entries(tmp_path / "a.csv", [entry(text, text, text, text) for text in texts], EN_DE)
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [set(row[:4]) for row in csv.reader(file)]
    assert rows[1:] == [*({f"'{text}"} for text in texts[:-1]), {"'Tis"}]
    assert [pair.target for pair in read_pairs(tmp_path / "a.csv", EN_DE)] == texts


@pytest.mark.parametrize("name", ["a.csv", "a.po"])
def test_a_memory_without_languages(name, tmp_path):
    write_entries(tmp_path / name, [entry("en", "de")], (None, None))
    assert [(p.source, p.target) for p in read_pairs(tmp_path / name, None)] == [("en", "de")]


@pytest.mark.parametrize("name", ["a.tmx", "a.xlf", "a.csv", "a.po"])
@pytest.mark.parametrize(
    "tags",
    [
        *[("en", "pt-BR"), ("en", "en"), ("en-GB", "en"), ("en", "en-US"), ("de", "en")],
        *[("id", "no"), ("en", "zh-Hant"), ("en", "fil"), ("en", "ca-valencia"), ("en", "haw")],
    ],
)
def test_an_export_keeps_its_direction(name, tags, tmp_path):
    path = tmp_path / name
    write_entries(path, [entry("a", "b")], Languages(*tags))
    assert declared_languages(path) == tags
    assert [(pair.source, pair.target) for pair in read_pairs(path, None)] == [("a", "b")]


def test_tmx_is_valid_for_other_tools(tmp_path):
    write_entries(tmp_path / "a.tmx", [entry("a\x1b\vb", "c")], EN_DE)
    root = etree.parse(tmp_path / "a.tmx").getroot()
    required = "creationtool creationtoolversion segtype o-tmf adminlang srclang datatype"
    assert " ".join(root.find("header").attrib) == required
    assert root.find("body/tu").get("changedate") == "20240305T091500Z"
    assert [seg.text for seg in root.iter("seg")] == ["a b", "c"]


@pytest.mark.parametrize("name", ["a.tmx", "a.xlf", "a.csv", "a.po"])
def test_an_empty_memory(name, tmp_path):
    assert write_entries(tmp_path / name, [], EN_DE) == 0
    assert list(read_pairs(tmp_path / name, EN_DE)) == []


def test_other_extensions_write_nothing(tmp_path):
    with pytest.raises(InputError, match=r"\.csv, \.jsonl, \.po, \.tmx"):
        write_entries(tmp_path / "a.doc", [entry("a", "b")], EN_DE)
    assert list(tmp_path.iterdir()) == []
