from types import SimpleNamespace

import pytest
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from omoide.tasks.evaluate.significance import Difference, compare
from omoide.tasks.evaluate.study import run_study
from omoide.tasks.evaluate.translation import TermScore
from omoide.tasks.translate.options import TranslationOptions

REFERENCES = [f"Die Datei {n} wurde nicht gefunden" for n in range(40)]
POOR = [f"Die Datei {n} wurde nie" + " gesehen" * (n % 3) for n in range(40)]


def compared(texts, baseline):
    systems = (
        SimpleNamespace(system=name, outputs=[SimpleNamespace(text=text) for text in its])
        for name, its in (("new", texts), ("old", baseline))
    )
    return compare(*systems, REFERENCES[: len(texts)], (BLEU(), CHRF()))


def test_significance_is_sacrebleus():
    mixed = REFERENCES[:1] + POOR[1:]
    metrics = {"BLEU": BLEU(), "chrF": CHRF()}
    _, scores = PairedTest([("old", POOR), ("new", mixed)], metrics, [REFERENCES], "bs")()
    comparison = compared(mixed, POOR)
    for ours, (old, new) in ((comparison.bleu, scores["BLEU"]), (comparison.chrf, scores["chrF2"])):
        assert ours == Difference(round(new.score - old.score, 2), round(new.p_value, 4))
    assert comparison.verdict == "unclear"
    assert "bs:1000|seed:12345" in comparison.signature


@pytest.mark.parametrize(
    ("texts", "baseline", "verdict", "p_value"),
    [
        (REFERENCES, POOR, "better", 0.001),
        (POOR, REFERENCES, "worse", 0.001),
        (POOR, POOR, "unclear", 1),
        (REFERENCES[:1], POOR[:1], "too few", 0.001),
    ],
)
def test_verdicts(texts, baseline, verdict, p_value):
    comparison = compared(texts, baseline)
    assert (comparison.verdict, comparison.bleu.p_value) == (verdict, p_value)


def test_faults_are_counted_with_and_without_a_warning(memory_of, jsonl):
    memory = memory_of({"Open %s": "%s öffnen", "Close the file": "Datei schließen"})
    test = jsonl([("Open %s", "%s öffnen"), ("Close the file %s", "Datei %s schließen")])
    study = run_study([memory.path], {"fuzzy": "fuzzy"}, test=test)
    (result,) = study.evaluations
    sound, faulty = result.outputs
    assert (sound.faults, len(faulty.faults)) == ((), 1)
    assert (result.identical, result.placeholder_faults) == (1, 1)
    assert result.unwarned_faults == (not faulty.warnings)
    assert (study.model, study.held_out, study.comparisons) == (None, None, [])


def test_the_term_hit_rate(memory_of, jsonl):
    pairs = {"Open the file": "Dateien öffnen", "Move the file to a folder": "Datei ins Fach legen"}
    glossary = jsonl([("file", "Datei"), ("folder", "Ordner"), ("disk", "Platte")], "terms.jsonl")
    study = run_study(
        [memory_of(pairs).path],
        {"fuzzy": "fuzzy"},
        TranslationOptions(glossary=glossary),
        test=jsonl(pairs.items()),
    )
    assert [each.system for each in study.evaluations] == ["fuzzy", "fuzzy+glossary"]
    assert study.evaluations[0].terms == TermScore(wanted=3, hits=2, hit_rate=0.6667)


def test_which_systems_run_and_are_compared(memory_of, jsonl, checkpoint):
    memory = memory_of({f"Open file {n}": f"Datei {n} öffnen" for n in range(20)})
    study = run_study(
        [memory.path],
        {name: name for name in ("plain", "fuzzy", "gated")},
        TranslationOptions(
            model=checkpoint("marian"), max_length=6, glossary=jsonl([("file", "Datei")])
        ),
    )
    compared_with = {
        r["system"]: [c["baseline"] for c in r["comparisons"]] for r in study.to_json()
    }
    assert compared_with == {
        "plain": [],
        "fuzzy": ["plain"],
        "gated": ["plain", "fuzzy"],
        "gated+glossary": ["plain", "fuzzy", "gated"],
    }
    assert study.featured.system == "gated+glossary"
    assert [each.terms.wanted for each in study.evaluations] == [2] * 4
    assert str(checkpoint("marian")) in study.model
