import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omoide import Translator
from omoide.methods.translation.assessor.features import Case, extract
from omoide.methods.translation.assessor.network import GROUPS, Network
from omoide.methods.translation.backend import ScoredToken
from omoide.search.alignment.lexicon import Lexicon
from omoide.text.checks.faults import Checked
from omoide.text.traced import Traced

NOUNS = {"file": "Datei", "window": "Fenster", "image": "Bild", "list": "Liste", "page": "Seite"}
VERBS = {"Save": "speichern", "Close": "schließen", "Show": "anzeigen", "Print": "drucken"}
PAIRS = {f"{verb} {noun}": f"{NOUNS[noun]} {VERBS[verb]}" for verb in VERBS for noun in NOUNS}
PIECES = ["file", "Datei", "SAVE", " ", ", ", "%s", "保存", "é", "12", "İ", "ß", "a" * 60]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def features_of(source, text, tokens=()):
    return extract(Case(source, Checked(Traced.of(text)), tokens=tokens), Lexicon())


def test_the_shipped_network_reads_every_feature():
    features = features_of("Save", "Speichern")
    assert Network.load().names == {group: [*getattr(features, group)] for group in GROUPS}


@given(TEXTS, TEXTS, st.sampled_from([0, -2.5, -np.inf]))
def test_the_words_risks_bound_the_confidence_of_any_texts(source, text, log_prob):
    features = features_of(source, text, [ScoredToken(each, log_prob) for each in text])
    estimate = Network.load().estimate(features)
    risks = [*estimate.source_risks, *estimate.target_risks]
    assert len(risks) == len(features.source_words) + len(features.target_words)
    assert 0 <= estimate.confidence <= 1 - max(risks, default=0) + 1e-6
    assert 0 <= estimate.chrf <= 1


def test_each_word_has_the_scores_of_its_own_tokens():
    scores = {"Da": -1.0, "tei": -0.5, " %1": -9.0, " und": 0.0, " Datei": -3.0, "": -7.0}
    features = features_of("x", "Datei {n} und Datei", [*map(ScoredToken, scores, scores.values())])
    assert np.log(features.target["prob"]) == pytest.approx([-1.5, 0, -3])


def test_a_wrong_word_and_a_lost_one_are_named(memory_of):
    translator = Translator(memory_of({k: v for k, v in PAIRS.items() if k != "Print page"}))
    texts = "Seite drucken", "Seite schließen", "Drucken"
    right, wrong, short = translator.assess_many(("Print page", text) for text in texts)
    assert right.confidence > 0.8 and not (right.doubts or right.warnings)
    assert max(wrong.confidence, short.confidence) < 0.4
    assert {each.word for each in wrong.doubts} == {"Print", "schließen"}
    assert "page" in [each.word for each in short.doubts]
    assert "“page” seems to have no translation." in short.warnings


@pytest.mark.parametrize("has_memory", [False, True])
def test_a_given_text_that_says_something_else_has_a_low_confidence(memory_of, has_memory):
    translator = Translator(memory_of(PAIRS) if has_memory else None, languages=("en", "de"))
    texts = (
        "Reinigen Sie den Wassertank.",
        "Das Wetter ist heute schön.",
        "Reinigen Sie den Drucker.",
    )
    right, *wrong = translator.assess_many(("Clean the water tank.", text) for text in texts)
    assert max(each.confidence for each in wrong) < right.confidence - 0.3
    assert wrong[0].doubts and not (right.doubts or right.warnings)
