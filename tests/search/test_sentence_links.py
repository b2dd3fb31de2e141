import pytest

from omoide.search.alignment.lexicon import Lexicons
from omoide.search.alignment.sentences import aligned_sentences, sure_links

FILE, WINDOW = ("Save the file.", "Datei speichern."), ("Close the window.", "Fenster schließen.")


def links(source, target):
    return aligned_sentences(source, target, ("en", "de"))


def test_only_sentences_with_one_partner_are_linked():
    assert list(sure_links([20, 90, 40], [25, 110, 45])) == [(0, 0), (1, 1), (2, 2)]
    assert list(sure_links([100, 70, 80, 200], [110, 165, 220])) == [(0, 0), (3, 2)]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("Wait 5 days. Pay 20 euros.", "Zahle 20 Euro. Warte 5 Tage."),
        ("Open {a} now. Close it later.", "Schließe es später. Öffne jetzt {a}."),
        ("Start Firefox now. Close it later.", "Schließe es später. Starte nun Firefox."),
        ("It is gone. Try again?", "Noch einmal? Es ist weg."),
        ("Save\nas path", "Als Pfad\nspeichern"),
    ],
)
def test_anchors_and_fragments_forbid_a_link(source, target):
    assert links(source, target) == ()


def test_the_lexicon_notices_swapped_sentences(memory_of):
    nouns = {"file": "Datei", "window": "Fenster", "image": "Bild", "list": "Liste"}
    verbs = {"Save": "speichern", "Close": "schließen", "Show": "zeigen", "Print": "drucken"}
    pairs = {f"{v} {n}": f"{nouns[n]} {verbs[v]}" for v in verbs for n in nouns}
    lexicon = Lexicons([memory_of(pairs)]).current()
    for targets, is_right in [((FILE[1], WINDOW[1]), True), ((WINDOW[1], FILE[1]), False)]:
        found = links(f"{FILE[0]} {WINDOW[0]}", " ".join(targets))
        assert [link.is_confirmed(lexicon, lambda *_: 0) for link in found] == [is_right] * 2
