"""Learning a style from pairs, and the typography that it gives."""

from collections import Counter

import pytest

from omoide.text.checks.faults import Checked
from omoide.text.style.style import Style, observe
from omoide.text.traced import Traced

DU = ("Your name", "Dein Name")
SIE = ("Enter a name.", "Geben Sie einen Namen ein.")
COMMAND = ("Clean the tank.", "Reinige den Tank.")
NEUTRAL = ("The tank is empty.", "Der Tank ist leer.")
LOW = ('Open "%s"', "„%s“ öffnen")
FRENCH = ('Error: is "%s" the one?', "Erreur\u00a0: «\u00a0%s\u00a0» l’est-il\u202f?")


def learnt(language, *memories, formality=None):
    languages = ("en", language)
    counts = [Counter(o for pair in pairs for o in observe(languages, *pair)) for pairs in memories]
    return Style.of(languages, counts, formality)


def applied(style, source, text):
    return style.apply(source, Checked(Traced.of(text))).output.text


@pytest.mark.parametrize(
    ("memories", "form"),
    [
        ([[DU] * 2], "informal"),
        ([[COMMAND] * 3], "informal"),
        ([[DU]], None),
        ([[DU, SIE] * 5], None),
        ([[SIE] * 3 + [COMMAND] * 30], "formal"),
        ([[NEUTRAL] * 9, [SIE] * 2, [DU] * 50], "formal"),
    ],
)
def test_the_first_memory_with_a_clear_form_decides(memories, form):
    assert learnt("de", *memories).formality == form
    assert learnt("de", *memories, formality="formal").formality == "formal"


def test_a_description_is_no_informal_command():
    assert learnt("fr", [("Show the list.", "Affiche la liste.")] * 9).formality is None
    assert applied(learnt("de", [SIE] * 2), *COMMAND) == COMMAND[1]
    assert applied(learnt("de", [SIE] * 2, [DU] * 2), *COMMAND) == "Reinigen Sie den Tank."


@pytest.mark.parametrize(
    ("source", "text", "wanted"),
    [
        ('Save "%s" or "b c".', '"%s" oder «b c» sichern.', "„%s“ oder „b c“ sichern."),
        ('Save "<b>a</b>"', '„<b>a</b>" sichern', "„<b>a</b>“ sichern"),
        ("Save 'a'", "'a' sichern", None),  # The memory has no single quotes to go by.
        ('<a href="x">Go</a>', '<a href="x">Los</a>', None),
        ('Set a="b" or `c "d"`', 'a="b" oder `c "d"` setzen', None),
        ('Set \\"b\\"', '\\"b\\" setzen', None),
        ('A 5" or 7" disk', 'Eine 5" oder 7" Platte', None),
    ],
)
def test_quotation_marks(source, text, wanted):
    assert applied(learnt("de", [LOW] * 2), source, text) == (wanted or text)


def test_single_quotes_follow_their_own_entries_but_not_around_braces():
    style = learnt("de", [("Open '%s'", "»%s« öffnen")] * 2)
    assert applied(style, "Save '%s'", "'%s' sichern") == "»%s« sichern"
    assert applied(style, "Save '{0}'", "'{0}' sichern") == "'{0}' sichern"


@pytest.mark.parametrize(
    ("source", "text", "wanted"),
    [
        ("Name: it?", "Nom: l'eau ?", "Nom\u00a0: l’eau\u202f?"),
        ('The "a"!', "Le « a »!", "Le «\u00a0a\u00a0»\u202f!"),
        ("%s: failed", "%s: échec", "%s\u00a0: échec"),
        ("At 10:30, a::b, C: or f:1: x", "À 10:30, a::b, C: ou f:1: x", None),
        ("See http://a.example/?b; &amp; c", "Voir http://a.example/?b &amp; c", None),
        ("Type ? for help", "Taper ? pour aider", None),
        ("It''s {0}", "C''est {0}", None),
    ],
)
def test_french_spacing_and_apostrophes(source, text, wanted):
    assert applied(learnt("fr", [FRENCH] * 2), source, text) == (wanted or text)


def test_no_straight_apostrophe_enters_a_message_with_braces():
    style = learnt("fr", [("The water?", "L'eau?")] * 2)
    assert applied(style, "The tool?", "L’outil ?") == "L'outil?"
    assert applied(style, "The tool {0}", "L’outil {0}") == "L’outil {0}"
