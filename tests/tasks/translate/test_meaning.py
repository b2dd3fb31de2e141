"""With the real model, a close entry does not override the input, and a guess is doubted."""

import gc
import weakref
from pathlib import Path

import pytest

from omoide import Translator

ESPRESSO = Path(__file__).parents[3] / "examples/espresso.tmx"


def test_an_entrys_word_does_not_override_the_inputs(memory_of):
    memory = memory_of({"Enable sorting of folders": "Sortierung der Ordner aktivieren"})
    result = Translator(memory).translate("Disable sorting of folders")
    assert "deaktivieren" in result.text.lower()


@pytest.mark.parametrize("fast", [False, True])
def test_the_output_goes_on_where_the_entry_stops(fast):
    text = "Rinse the portafilter after each use and fill the water tank with fresh water."
    output = Translator(ESPRESSO, fast=fast).translate(text).text
    assert "Siebträger" in output and "Wassertank mit frischem Wasser" in output


def test_an_article_agrees_with_its_own_noun_where_entries_are_spliced():
    result = Translator(ESPRESSO).translate("Clean the portafilter with a damp cloth.")
    assert result.text == "Reinige den Siebträger mit einem feuchten Tuch."
    assert "den" in [result.text[span.start : span.end] for span in result.spans if span.entry]


def test_a_label_that_the_model_cannot_know_has_a_low_confidence():
    paste, known = Translator(ESPRESSO).translate_many(["Paste", "Clean the water tank."])
    assert paste.confidence < 0.5 < known.confidence


def test_a_very_low_confidence_is_a_warning():
    result = Translator(ESPRESSO).assess("Clean the water tank.", "Das Wetter ist heute schön.")
    assert result.warnings == ("The translation is probably wrong.",)


def test_no_cache_keeps_a_translators_tokenizer_alive():
    translator = Translator(ESPRESSO)
    translator.translate("Clean the water tank.")
    tokenizer = weakref.ref(translator.resources.model.tokenizer)
    del translator
    gc.collect()
    assert tokenizer() is None


def test_a_sentence_does_not_get_the_translation_of_the_one_that_it_swapped_with(memory_of):
    memory = memory_of(
        {
            "Save changes. This cannot be undone.": "Dies ist endgültig. Änderungen speichern.",
            "The file is locked. Close the other program.": (
                "Schließe das andere Programm. Die Datei ist gesperrt."
            ),
        }
    )
    texts = ["Save changes.", "Close the other program."]
    results = Translator(memory).translate_many(texts)
    assert [each.text for each in results] == [
        "Änderungen speichern.",
        "Schließe das andere Programm.",
    ]
