"""Placeholders, numbers, negations and terms, on t5-small with and without a memory."""

import json
import re
from pathlib import Path

import pytest

from omoide import OmoideError, Translator
from omoide.core.results import Request
from omoide.text.syntax.placeholders import find_placeholders
from omoide.text.syntax.validity import mismatches

ESPRESSO = Path(__file__).parents[3] / "examples/espresso.tmx"
SEGMENTS = Path(__file__).with_name("segments.jsonl").read_text(encoding="utf-8").splitlines()
EN_DE = ("en", "de")


@pytest.fixture(scope="module", params=[None, ESPRESSO], ids=["plain", "memory"])
def translator(request):
    return Translator(request.param, languages=EN_DE)


@pytest.mark.parametrize("segment", [*map(json.loads, SEGMENTS)], ids=lambda each: each["kind"])
def test_segments_come_through_intact_and_translated(translator, segment):
    source = segment["source"]
    result = translator.translate(source)
    assert [k for k in segment["must_keep"] if result.text.count(k) < source.count(k)] == []
    assert mismatches(source, result.text) == []
    assert set(result.warnings) <= {"The translation is probably wrong."}  # t5-small's wording
    assert (result.text == source) == (segment["kind"] == "only-placeholders")
    edges = [
        re.match(r"(\s*).*?(\s*)\Z", text, re.DOTALL).groups() for text in (source, result.text)
    ]
    assert edges[0] == edges[1]
    if segment["kind"] == "accelerator":
        assert len(re.findall(r"[&_]", result.text)) == len(re.findall(r"[&_]\w", result.text)) == 1


def test_a_sentence_is_translated_whole_around_its_tags_and_choices(translator):
    tagged, chosen = translator.translate_many(
        [
            "The <b>red door</b> has been closed.",
            "You have {n, plural, =0 {no messages} one {# message} other {# messages}} today.",
        ]
    )
    assert re.fullmatch(r"Die <b>rote Tür</b> \w+ geschlossen\.", tagged.text)
    assert re.search(r"\{n, plural, =0 \{keine .*one \{# \w+\} other \{# \w+en\}\}", chosen.text)


def test_a_plural_gets_the_forms_of_its_language():
    romanian = Translator(languages=("en", "ro"))
    text = romanian.translate("{n, plural, one {# day} other {# days}}").text
    assert text == "{n, plural, one {# zi} few {# zile} other {# de zile}}"
    assert romanian.answer([Request("after %d days", count=20)])[0].text == "după %d de zile"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Move {0} to {1}", "Nach {1} kommt {0}"),
        ("Move [X0X] to [X1X]", "Nach [X1X] kommt [X0X]"),
        ("&Open", "Ö&ffnen"),
        ("Open", "Öffnen"),
        ("{n, plural, other {# doors}}", "{n, plural, one {# Pforten} other {# Pforten}}"),
    ],
)
def test_an_entry_serves_any_spelling_with_no_model(memory_of, text, expected):
    pairs = {"Move %s to %s": "Nach %2$s kommt %1$s", "_Open": "Ö_ffnen", "%d doors": "%d Pforten"}
    result = Translator(memory_of(pairs), model="no model is named this").translate(text)
    assert (result.text, result.warnings) == (expected, ())


def test_an_entry_lends_its_terms_across_spellings(memory_of):
    memory = memory_of({"The red toolbar %s is hidden.": "Die rote Gerätezeile %s ist verborgen."})
    result = Translator(memory).translate("The green toolbar {0} is hidden.")
    assert result.text == "Die grüne Gerätezeile {0} ist verborgen."


def test_unnumbered_arguments_keep_their_order_against_the_memory(memory_of):
    memory = memory_of({"{a} was sent by {b}.": "{b} hat {a} gesendet."})
    result = Translator(memory).translate("%s was sent by %d.")
    assert [each.text for each in find_placeholders(result.text)] == ["%s", "%d"]
    assert (result.warnings, "von %d" in result.text) == ((), True)


@pytest.mark.parametrize("method", ["gated", "fuzzy"])
def test_a_broken_entry_is_returned_with_a_warning(memory_of, method):
    result = Translator(memory_of({"%s pt": "% Pkt."}), method=method).translate("%s pt")
    assert (result.text, "%s is missing" in result.warnings[0]) == ("% Pkt.", True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Move 5 of the 3 parcels.", "Verlege 5 der 3 Pakete."),
        ("Move 30 of the 512 parcels.", "Verlege 30 der 512 Pakete."),
    ],
)
def test_numbers_never_come_from_an_entry(memory_of, text, expected):
    memory = memory_of({"Move 3 of the 5 parcels.": "Verlege 3 der 5 Pakete."})
    assert Translator(memory).translate(text).text == expected


def test_a_negation_that_the_model_drops_is_repaired(translator):
    assert "nicht" in translator.translate("cannot convert %qT to %qT in argument %d").text


@pytest.fixture
def glossary(tmp_path):
    rows = "en;de\ncircuit breaker;Leitungsschutzschalter\ndoor;Pforte\nGreen Garden;Green Garden\n"
    (tmp_path / "terms.csv").write_text(rows)
    return tmp_path / "terms.csv"


def test_a_glossarys_terms_and_names_are_used(glossary):
    texts = ["Replace the circuit breaker.", "Close both doors.", "Green Garden is closed."]
    terms = ["Leitungsschutzschalter", "Pforte", "Green Garden"]
    without = Translator(languages=EN_DE).translate_many(texts)
    results = Translator(languages=EN_DE, glossary=glossary).translate_many(texts)
    assert [term in each.text for term, each in zip(terms, without, strict=True)] == [False] * 3
    assert [term in each.text for term, each in zip(terms, results, strict=True)] == [True] * 3
    assert not any(each.warnings for each in results)


def test_an_exact_match_that_misses_a_term_is_warned_of(memory_of, glossary):
    result = Translator(memory_of({"A door": "Eine Tür"}), glossary=glossary).translate("A door")
    assert (result.text, result.warnings) == (
        "Eine Tür",
        ("The glossary has “Pforte” for “door”.",),
    )


def test_a_glossary_without_terms_is_refused(tmp_path):
    (tmp_path / "names.csv").write_text("en,de\nAcme,\n")
    with pytest.raises(OmoideError, match="both columns"):
        Translator(languages=EN_DE, glossary=tmp_path / "names.csv")


def test_a_line_takes_no_line_break_from_a_wrapped_entry(memory_of):
    memory = memory_of({"The red door\nis open today.": "Die rote Pforte\nist heute offen."})
    assert Translator(memory).translate("The red door is open now.").text.split(" ")[2] == "Pforte"
