"""The rules that change a sentence's form of address."""

import random
from collections.abc import Sequence
from pathlib import Path

import pytest

from omoide.core.entries import Entry
from omoide.text.checks.faults import Checked
from omoide.text.style.address.french import verbs as french
from omoide.text.style.address.german import verbs as german
from omoide.text.style.address.languages import Formality
from omoide.text.style.style import Style
from omoide.text.syntax.placeholders import find_placeholders
from omoide.text.traced import Traced

# A language, a source, its formal translation and its informal one.
TABLE = Path(__file__).with_name("addresses.tsv").read_text(encoding="utf-8")
CASES = [row.split("\t") for row in TABLE.splitlines()]


def scores(source: str, phrases: Sequence[str]) -> list[float]:
    """Stands for a model that knows two nouns, and takes no word for an imperative by itself."""
    known = "la session", "Ihr Passwort"
    return [9.0 * any(each in phrase for each in known) - phrase.count(" ") for phrase in phrases]


def styled(language: str, form: Formality, source: str, text: str) -> Checked:
    style = Style(("en", language), form, heeds_commands=True)
    return style.apply(source, Checked(Traced.of(text)), scores)


@pytest.mark.parametrize(("language", "source", "formal", "informal"), CASES)
def test_each_form_becomes_the_other_and_stays_itself(language, source, formal, informal):
    for form, wanted in (("formal", formal), ("informal", informal)):
        for given in (formal, informal):
            result = styled(language, form, source, given)
            assert (result.output.text, result.faults) == (wanted, ())


@pytest.mark.parametrize(
    ("language", "source", "text"),
    [
        ("de", "They are deleted.", "Sie werden gelöscht."),
        ("de", "It is empty.", "Sie ist leer."),
        ("de", "Their names are hidden.", "Ihre Namen sind verborgen."),
        ("de", "Run du on it.", "du darauf ausführen."),
        ("de", "Show the size in bytes.", "Größe in Bytes anzeigen."),
        ("de", "Size on the disk.", "Größe auf der Platte."),
        ("de", "Loading the file…", "Lade die Datei…"),
        ("fr", "Shift the tone.", "Décaler le ton."),
        ("fr", "A new appointment", "Un nouveau rendez-vous"),
        ("fr", "Not enough changes made", "Pas assez de modifications faites"),
        ("fr", "See https://a.example/vous/tu", "Voir https://a.example/vous/tu"),
    ],
)
def test_a_sentence_that_addresses_no_one_is_left_alone(language, source, text):
    for form in ("formal", "informal"):
        assert styled(language, form, source, text) == Checked(Traced.of(text))


@pytest.mark.parametrize(
    ("language", "source", "text", "wanted"),
    [
        ("de", "Enter your password.", "Geben Sie deinen Passwort ein.", "Gib dein Passwort ein."),
        ("de", "Read the manual.", "Lese die Anleitung.", "Lies die Anleitung."),
        ("de", "before you leave it", "bevor du es verlassen", "bevor du es verlässt"),
        ("fr", "Press it.", "Appuye dessus.", "Appuie dessus."),
        ("fr", "Your session", "Ton session", "Ta session"),
        ("fr", "Please open it.", "Veuillez ouvrir cela.", "Merci d'ouvrir cela."),
        ("fr", "Are you ready?", "Êtes-vous prêts ?", "Es-tu prêt ?"),
        ("fr", "Double-click here.", "Double-cliquez ici.", "Double-clique ici."),
    ],
)
def test_mixed_forms_and_slips_are_mended(language, source, text, wanted):
    assert styled(language, "informal", source, text) == Checked(Traced.of(wanted))


@pytest.mark.parametrize(
    ("language", "source", "text", "kind"),
    [
        (
            "de",
            "If you add a bank, a user",
            "Wenn Sie eine Bank, einen Nutzer anlegen",
            "formality",
        ),
        (
            "de",
            "if you drop old, empty ones",
            "wenn Sie die alten, leeren Ordner löschen",
            "formality",
        ),
        ("de", "You should go.", "Du solltet gehen.", "agreement"),
        ("fr", "the one that you choose", "celui que vous choisit", "formality"),
        ("es", "Do you want it?", "¿Lo quiere usted?", "formality"),
        ("nl", "Your name", "Uw naam", "formality"),
    ],
)
def test_what_the_rules_cannot_do_is_unchanged_and_a_fault(language, source, text, kind):
    result = styled(language, "informal", source, text)
    assert result.output.text == text
    assert [fault.kind for fault in result.faults] == [kind]


def test_without_a_model_a_gender_comes_from_an_entry_or_is_not_guessed():
    style = Style(("en", "fr"), "informal")
    assert style.apply("Your cup", Checked(Traced.of("Votre tasse"))).has("formality")
    entry = Entry(1, "Rinse the cup.", "Rince la tasse.", None, None, None, None, "m")
    output = style.apply("Your cup", Checked(Traced.of("Votre tasse", entry))).output
    assert output.text == "Ta tasse"
    assert list(output.origins) == [None] * 2 + [entry] * 6


GERMAN_VERBS = """
    klicken klickst klicke, ändern änderst ändere, sammeln sammelst sammle, öffnen öffnest öffne,
    arbeiten arbeitest arbeite, benutzen benutzt benutze, passen passt passe, lösen löst löse,
    eingeben eingibst eingib, beauftragen beauftragst beauftrage, spielen spielst spiele,
    kopieren kopierst kopiere, leeren leerst leere, erhalten erhältst erhalte, lernen lernst lerne,
    schalten schaltest schalte, steuern steuerst steuere, bereiten bereitest bereite
"""


@pytest.mark.parametrize("row", GERMAN_VERBS.split(","))
def test_german_conjugation(row):
    plural, present, imperative = row.split()
    assert (german.present(plural), german.imperative(plural)) == (present, imperative)
    assert german.from_present(present) == german.from_imperative(imperative) == plural


FRENCH_VERBS = """
    cliquez cliques, choisissez choisis, glissez glisses, laissez laisses, entrez entres,
    ouvrez ouvres, retirez retires, finirez finiras, préférez préfères, achetez achètes,
    appelez appelles, envoyez envoies, copiez copies, vérifiez vérifies, aimeriez aimerais,
    obtenez obtiens, recevez reçois, attendez attends, demandez demandes, conservez conserves,
    utilisez utilises, lisez lis, créez crées, restaurez restaures, aurez auras, éditez édites,
    permettez permets, cherchiez cherchais, présentez présentes, décrivez décris
"""


@pytest.mark.parametrize("row", FRENCH_VERBS.split(","))
def test_french_conjugation(row):
    plural, singular = row.split()
    assert (french.singular(plural), french.plural(singular)) == (singular, plural)


def test_no_mixture_of_words_breaks_a_placeholder_or_the_rules():
    rng = random.Random(0)
    extra = ["%s", "<b>", "</b>", "{name}", "(", ")", ",", "?", "-", "'", "`du Sie vous`"]
    for _ in range(3000):
        language, source, formal, informal = rng.choice(CASES)
        pieces = rng.choices([*formal.split(), *informal.split(), *extra], k=rng.randint(1, 9))
        text = "".join(piece + rng.choice(["", " ", " ", " "]) for piece in pieces)
        output = styled(language, rng.choice(["formal", "informal"]), source, text).output
        assert len(output.origins) == len(output.text)
        before, after = ([p.text for p in find_placeholders(each)] for each in (text, output.text))
        assert before == after
