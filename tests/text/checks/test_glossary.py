import pytest

from omoide.text.checks.glossary import Glossary, Term

PAIRS = [
    ("hose", "Schlauch"),
    ("circuit", "Stromkreis"),
    ("circuit breaker", "Schutzschalter"),
    ("battery", "Akku"),
    ("IT", "EDV"),
    ("Word", "Word"),
]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Hoses and batteries", ["hose", "battery"]),
        ("Two circuit breakers a circuit", ["circuit breaker", "circuit"]),
        ("those it hosed, {hose}, `hose`, HOSE, a word", []),
        ("Word's IT", ["Word", "IT"]),
        ("{n, plural, other {# hoses}}", ["hose"]),
    ],
)
def test_terms_are_found_in_the_source(text, terms):
    assert [term.source for term in Glossary(PAIRS, "en").terms_in(text)] == terms


def test_a_german_source_may_inflect():
    glossary = Glossary([("roter Schlauch", "red hose")], "de")
    assert len(glossary.terms_in("mit roten Schläuchen")) == 1


@pytest.mark.parametrize(
    ("target", "output", "is_in"),
    [
        ("Schlauch", "die Wasserschläuche", True),
        ("Klemme", "zwei Klemmen", True),
        ("externe Tabelle", "der externen Tabelle", True),
        ("speichern", "wurde gespeichert", True),
        ("Datei", "die Daten", False),
        ("Tor", "historisch", False),
        ("Tor", "die Tore", True),
        ("保存", "を保存する", True),
    ],
)
def test_a_target_may_inflect(target, output, is_in):
    assert Term("a", (target,)).is_in(output) == is_in


def test_a_name_stands_as_it_is_and_any_synonym_will_do():
    glossary = Glossary([*PAIRS, ("battery", "Batterie")], "en")
    assert [term.source for term in glossary.misses("Word battery", "word Batterie")] == ["Word"]


def test_an_accelerator_hides_no_term():
    glossary = Glossary(PAIRS, "en")
    assert [len(glossary.misses("Ho&se", output)) for output in ("Schl&auch", "&Rohr")] == [0, 1]
