"""Exact matching reads every kind of space alike, also in what omoide 0.1.0 stored."""

import sqlite3
from contextlib import closing

import pytest

from omoide import Memory, Translator

SPELLINGS = ["Save\u00a0the draft", "Save\u202fthe\u2009draft", "Save the dr\u00adaft\u200b"]


@pytest.mark.parametrize("spelt", SPELLINGS)
def test_a_source_is_found_by_any_spelling(memory_of, spelt):
    for number, (stored, asked) in enumerate(
        [(spelt, "Save the draft"), ("Save the draft", spelt)]
    ):
        memory = memory_of({stored: "Entwurf speichern"}, f"m{number}")
        result = Translator(memory, method="fuzzy").translate(asked)
        assert (result.text, result.match.score) == ("Entwurf speichern", 1)
        assert memory.lookup(asked).source == stored


def test_a_memory_without_the_later_tables_is_read_unchanged_and_then_added_to(memory_of, jsonl):
    file = jsonl([(SPELLINGS[0], "Entwurf speichern")])
    (memory := memory_of()).add_file(file)
    database = memory.path / "entries.sqlite"
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(
            """DROP TABLE spacings; DROP TABLE history; DROP TABLE file_dates;
            DELETE FROM properties WHERE name = 'spacings_through'"""
        )
    before, memory = database.read_bytes(), Memory.open(memory.path)
    assert memory.lookup("Save the draft").id == memory.lookup(SPELLINGS[0]).id == 1
    assert database.read_bytes() == before
    memory.add("Save the draft", "Entwurf sichern")
    assert memory.add_file(file).added == 0
    assert memory.lookup(SPELLINGS[0]).target == "Entwurf sichern"
