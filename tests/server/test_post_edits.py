"""An edited translation teaches the sentences that were changed, and comes back as it was made."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from releases.in_process import served

from omoide import Translator
from omoide.core.results import Segment
from omoide.server.services.corrections import edited_pairs

TANK, MILK, CUP = "The tank is empty.", "The milk is cold.", "The cup holds 3."
KNOWN = {TANK: "Der Tank ist leer.", MILK: "Die Milch ist kalt.", CUP: "Die Tasse fasst 3."}
A, B, C = KNOWN.values()
PARAGRAPH = f"{TANK} {CUP} {MILK}"
WHOLE = None


@pytest.mark.parametrize(
    ("source", "edited", "expected"),
    [
        (PARAGRAPH, f"{A} {C} Kalte Milch.", {MILK: "Kalte Milch."}),
        (PARAGRAPH, f"{A} Aber: {C} {B}", {CUP: f"Aber: {C}"}),
        (PARAGRAPH, f"Der Tank ist z. B. leer. {C} {B}", {TANK: "Der Tank ist z. B. leer."}),
        (PARAGRAPH, f"{A} Ganz leer. {C} {B}", {TANK: f"{A} Ganz leer."}),
        (PARAGRAPH, f"Achtung! {A} {C} {B}", {TANK: f"Achtung! {A}"}),
        (PARAGRAPH, f"Tank leer. Tasse: 3. {B}", {TANK: "Tank leer.", CUP: "Tasse: 3."}),
        (PARAGRAPH, f"{A} Die Tasse fasst 3, und die Milch ist kalt.", WHOLE),
        (PARAGRAPH, f"{A} {B}", WHOLE),
        (PARAGRAPH, f"{B} {C} {A}", WHOLE),
        (PARAGRAPH, f"{A}\n{C} {B}", WHOLE),
        (f"{TANK} {TANK}", "Tank leer. Kein Wasser.", WHOLE),
        (f"{TANK}<br>{MILK}", f"{A}<br>Kalte Milch.", {MILK: "Kalte Milch."}),
        (f"{TANK}<br>{MILK}", f"{A}<br/>{B}", WHOLE),
        (f" {TANK}\n\n{CUP} {MILK}\n", f" {A}\n\n{C} Kalt.\n", {MILK: "Kalt."}),
        (f"{TANK}\n{CUP} {MILK}", f"{A}\nDrei, kalt.", {f"{CUP} {MILK}": "Drei, kalt."}),
        (f"{TANK}\n{MILK}", f"{B}\n{A}", WHOLE),
        (PARAGRAPH, f"{A} {C} {B}", KNOWN),
    ],
)
def test_an_edit_teaches_its_sentences_and_comes_back(memory_of, source, edited, expected):
    translator = Translator(memory := memory_of(KNOWN))
    pairs = edited_pairs(source, translator.translate(source).segments, edited, "de")
    assert {p.source: p.text for p in pairs} == (
        {source: edited} if expected is WHOLE else expected
    )
    for pair in pairs:
        memory.add(pair.source, pair.text)
    assert translator.translate(source).text == edited


@pytest.mark.parametrize(
    "edited",
    [
        "Öffnen Sie den Deckel und warten Sie eine Minute. Geben Sie den Kaffee hinzu. "
        "Drücken Sie die Taste.",
        "Kurz pausieren. Klappe hoch. Geben Sie den Kaffee hinzu und drücken Sie die Taste.",
    ],
)
def test_sentences_are_not_paired_by_their_place_alone(edited):
    segments = [
        Segment("Open the lid. ", "Öffnen Sie den Deckel. "),
        Segment("Wait a minute. ", "Warten Sie eine Minute. "),
        Segment(
            "Add the coffee and press the button.",
            "Geben Sie den Kaffee hinzu und drücken Sie die Taste.",
        ),
    ]
    source = "".join(each.source for each in segments)
    assert edited_pairs(source, segments, edited, "de") == [Segment(source, edited)]


@pytest.mark.parametrize("gap", [" ", "\n"])
def test_the_space_between_sentences_is_that_of_the_input(memory_of, gap):
    translate = Translator(memory_of({TANK + gap: A, MILK: B})).translate
    assert translate(TANK + gap + MILK).text == A + gap + B
    assert translate(TANK + gap).text == A


def test_a_wrapped_paragraph_teaches_unwrapped_sentences(memory_of):
    source = f"{TANK} The milk is\ncold. {CUP}".replace(TANK, f"{CUP} {TANK}")
    result = Translator(memory_of(KNOWN)).translate(source)
    assert "\n" in result.text
    pairs = edited_pairs(source, result.segments, result.text.replace("kalt", "eisig"), "de")
    assert pairs == [Segment(MILK, "Die Milch ist eisig.")]


def test_a_paragraph_that_is_one_entry_stays_one(memory_of):
    result = Translator(memory_of({PARAGRAPH: f"{A} {C} {B}"})).translate(PARAGRAPH)
    edited = f"{A} {C} Kalt."
    assert edited_pairs(PARAGRAPH, result.segments, edited, "de") == [Segment(PARAGRAPH, edited)]


@given(st.lists(st.sampled_from([A, B, C, "Ja", "Neu.", " ", " ", "\n"]), min_size=1).map("".join))
def test_no_edit_loses_a_word(edited):
    segments = [Segment(f"{TANK} ", f"{A} "), Segment(f"{CUP}\n", f"{C}\n"), Segment(MILK, B)]
    source = "".join(each.source for each in segments)
    new = {each.source: each.text for each in edited_pairs(source, segments, edited, "de")}
    first_line = new.get(f"{TANK} {CUP}", new.get(TANK, A) + new.get(CUP, C))
    result = new.get(source, first_line + new.get(MILK, B))
    assert "".join(result.split()) == "".join(edited.split())


def test_the_server_previews_an_edit_without_saving_it(memory_of):
    with served((memory := memory_of(KNOWN)).path) as http:
        segments = http.post("api/translate", json={"text": TANK}).json()["segments"]
        assert segments == [{"source": TANK, "text": A}]
        segments.append({"source": MILK, "text": B})
        edit = {"source": f"{TANK} {MILK}", "segments": segments, "target": f"{A} Kalt."}
        reply = http.post("api/corrections/preview", json=edit)
    assert (reply.json(), len(memory)) == ([{"source": MILK, "target": "Kalt."}], 3)
