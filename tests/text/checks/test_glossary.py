import pytest

from omoide import Translator
from omoide.text.checks.glossary import Glossary, Term
from omoide.text.checks.plurals import is_only_singular, plural_of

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


def test_a_name_is_required_in_capitals():
    glossary = Glossary([*PAIRS, ("Crema Boost", "Crema Boost")], "en")
    assert glossary.misses("OPEN WORD", "WORT ÖFFNEN")
    assert glossary.misses("Press CREMA BOOST", "Drücke CREMA")
    assert not glossary.misses("OPEN WORD", "WORD ÖFFNEN")
    assert not glossary.misses("Print each WORD", "Jedes WORT ausgeben")


@pytest.mark.parametrize(
    ("language", "noun", "plural"),
    [
        ("de", "Milchkanne", "Milchkannen"),
        ("de", "Dichtung", "Dichtungen"),
        ("de", "Filter", "Filter"),
        *(("de", noun, None) for noun in ("Schlauch", "Update", "Gehäuse", "rote Taste")),
        ("fr", "pot à lait", "pots à lait"),
        ("fr", "tuyau", None),
        ("fr", "réseau", "réseaux"),
        ("fr", "carte graphique", None),
    ],
)
def test_a_plural_is_formed_only_where_the_ending_settles_it(language, noun, plural):
    assert plural_of(noun, language) == plural


def test_an_article_tells_the_number_of_an_unchanging_noun():
    assert is_only_singular("Filter", "Reinige den Filter.", "de")
    assert is_only_singular("Filter", "Reinigung des alten Filters", "de")
    assert not is_only_singular("Filter", "Reinige die Filter.", "de")


def test_t5_keeps_a_name_in_capitals_and_a_terms_plural(tmp_path):
    rows = "en,de\nCrema Boost,Crema Boost\nmilk jug,Milchkanne\nhose,Zulauf\n"
    (tmp_path / "terms.csv").write_text(rows)
    translator = Translator(languages=("en", "de"), glossary=tmp_path / "terms.csv")
    name, known, unknown = translator.translate_many(
        ["PRESS CREMA BOOST.", "Clean both milk jugs.", "Clean the hoses."]
    )
    assert "CREMA BOOST" in name.text and not name.warnings
    assert "Milchkannen" in known.text and not known.warnings
    assert "add a row for “hoses”" in " ".join(unknown.warnings)
