import functools

import pytest

from omoide import Translator
from omoide.core.seams import CHARACTERS


@functools.cache
def translator(language):
    return Translator(None, languages=("en", language))


def respelt(language, target, source="", entry_text=""):
    """What becomes of a target if T5 writes its unknown token for each letter that it lacks."""
    model = translator(language).resources.model
    tokenizer = model.tokenizer
    written = [t if t < CHARACTERS else model.info.unknown for t in tokenizer.target(target)]
    texts, guessed = tokenizer.spell(written, tokenizer.source(source)[1], entry_text, source)
    return "".join(texts), guessed


@pytest.mark.parametrize(
    ("language", "target"),
    [
        ("de", "Öffnen Sie die Änderungen. Ölfilter, Äpfel aus Österreich, GERÄT"),
        ("fr", "À propos. Âge, Être, Ôter, Ça, Ère. Œuvres. À faire"),
        ("fr", "Noël, le maïs, une mosaïque ambiguë, l'ambiguïté, l'œil du nœud"),
        ("fr", "MISE À JOUR DES PARAMÈTRES DE LA FENÊTRE"),
        ("ro", "Și apoi. Țara. Ștergeți"),
    ],
)
def test_a_letter_that_the_language_leaves_no_doubt_about_is_no_guess(language, target):
    assert respelt(language, target) == (target, [])


@pytest.mark.parametrize(
    ("language", "target", "source", "expected"),
    [
        ("de", "Schild Ö rot", "the sign 東京 in red", "Schild 東京 rot"),
        ("de", "Öffnen Sie Ö", "Open 東京", "Öffnen Sie 東京"),
        ("de", "Öffnen Sie", "Open 東京", "Öffnen Sie"),
        ("de", "Öngel", "Ángel", "Ángel"),
        ("de", "ein Citroën", "a Citroen", "ein Citroen"),
        ("fr", "À est loin", "東京 is far", "東京 est loin"),
        ("fr", "Zoë et le maïs", "Zoë and the corn", "Zoë et le maïs"),
        ("de", "Taste Ö", "key", "Taste \ufffd"),
        ("fr", "la touche À est", "the key is", "la touche \ufffd est"),
    ],
)
def test_the_source_is_copied_where_it_is_meant(language, target, source, expected):
    assert respelt(language, target, source) == (expected, [])


@pytest.mark.parametrize(("language", "word"), [("ro", "Țesut"), ("fr", "HÔTE")])
def test_a_doubtful_letter_is_an_entrys_or_else_called_a_guess(language, word):
    assert respelt(language, word)[1]
    assert respelt(language, word, entry_text=f"Un {word.lower()}.") == (word, [])


def test_a_symbol_before_a_capital_may_be_a_bullet():
    assert respelt("fr", "À Paris") == ("À Paris", ["À"])


def test_t5_writes_and_reads_letters_that_it_lacks():
    about = translator("fr").translate("About")
    assert (about.text, about.warnings) == ("À propos", ())
    naive = translator("de").translate("The naïve approach is slow.")
    assert "naive" in naive.text
    assert not naive.warnings
