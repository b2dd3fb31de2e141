from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lxml import etree

from omoide.core.entries import Entry, Languages, Origin
from omoide.core.errors import InputError
from omoide.formats.export import entry_record, write_entries
from omoide.formats.pairs import declared_languages, read_pairs

EN_DE = Languages("en", "de")
TIME = datetime(2024, 3, 5, 9, 15, tzinfo=UTC)
CHARACTERS = st.characters(codec="utf-8", min_codepoint=32, exclude_characters="\ufffe\uffff")
TRICKY = st.sampled_from(["\r\n", "\r", "\t", "&#xB;", "<![CDATA[", "]]>", "{1}", "\u2028", " "])
TEXT = st.lists(CHARACTERS | TRICKY, min_size=1).map("".join).filter(str.strip)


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


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.tmx", "a.tmx.gz"])
@settings(derandomize=True, max_examples=25, deadline=None, suppress_health_check=list(HealthCheck))
@given(rows=st.lists(st.tuples(TEXT, TEXT, st.none() | TEXT, st.none() | TEXT), min_size=1))
def test_round_trip(name, rows, tmp_path):
    path = tmp_path / name
    assert write_entries(path, (entry(*row) for row in rows), EN_DE) == len(rows)
    found = [(p.source, p.target, p.context, p.name, p.time) for p in read_pairs(path, EN_DE)]
    assert found == [(*row, TIME) for row in rows]


@pytest.mark.parametrize("tags", [("en", "pt-BR"), ("en", "en"), ("en-GB", "en"), ("en", "en-US")])
def test_tmx_keeps_its_direction(tags, tmp_path):
    path = tmp_path / "a.tmx"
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


def test_an_empty_memory_as_tmx(tmp_path):
    assert write_entries(tmp_path / "a.tmx", [], EN_DE) == 0
    assert list(read_pairs(tmp_path / "a.tmx", EN_DE)) == []


def test_other_extensions_write_nothing(tmp_path):
    with pytest.raises(InputError, match=r"\.csv, \.jsonl, \.po, \.tmx"):
        write_entries(tmp_path / "a.doc", [entry("a", "b")], EN_DE)
    assert list(tmp_path.iterdir()) == []
