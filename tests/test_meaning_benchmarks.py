"""The counting behind the benchmarks of meaning, where a slip would go unseen."""

import gzip
import json
import random
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from omoide.core.entries import Pair

with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(Path(__file__).parents[1])
    from benchmarks.meaning import grading, mlqe, perturbations, twins
    from benchmarks.meaning.counting import in_lowest_third
    from benchmarks.meaning.systems import Output, Saved, json_lines

ENABLE = Pair("_Enable the grid", "Raster _aktivieren")
DISABLE = Pair("Disable the grid", "Raster deaktivieren")


def test_a_twin_fails_by_its_entrys_word_and_not_by_one_that_contains_it():
    [twin] = twins.mine([ENABLE], [DISABLE], 9)
    assert twin == twins.Twin(ENABLE, DISABLE, "aktivieren")
    assert twins.has_word("Das Raster aktiviert", twin.entry_word)
    assert not twins.has_word("Raster deaktivieren", twin.entry_word)
    assert twins.mine([], [ENABLE, DISABLE], 9) == []


@pytest.mark.parametrize(
    "other",
    [
        Pair("Enabled the grid", "Raster eingeschaltet"),
        Pair("Activate the grid", "Raster aktiviert"),
        Pair("Activate the grid", "Raster activieren"),
        Pair("Disable the grid", "Gitter deaktivieren"),
        Pair("Disable the grid", "Das Raster deaktivieren"),
        Pair("Disable the ruler", "Raster deaktivieren"),
    ],
)
def test_inflections_spellings_and_larger_differences_make_no_twin(other):
    assert twins.mine([ENABLE], [other], 9) == []


def test_synonyms_make_no_twin():
    delete, remove = Pair("Delete the row", "Zeile löschen"), Pair("Remove the row", "Zeile weg")
    assert twins.mine([delete], [remove], 9)
    assert not twins.mine([delete, Pair("Remove it", "Dies löschen")], [remove], 9)


def test_one_negation_among_many_pairs_makes_no_synonyms_of_opposites():
    usual = [Pair(f"Enable {number}", f"{number} aktivieren") for number in range(12)]
    assert twins.mine([ENABLE, *usual, Pair("Do not enable", "Deaktivieren")], [DISABLE], 9)


@pytest.mark.parametrize("seed", range(5))
def test_the_memory_keeps_every_entry_and_lacks_every_twin(seed):
    verbs = {"open": "öffnen", "close": "schließen", "print": "drucken", "send": "senden"}
    nouns = {"file": "Datei", "page": "Seite", "image": "Bild", "table": "Tabelle"}
    train = [
        Pair(form.format(verb, noun), f"{nouns[noun]} {verbs[verb]}")
        for form in ("{} the {}", "_{} The {}…")
        for verb in verbs
        for noun in nouns
    ]
    random.Random(seed).shuffle(train)
    mined = twins.mine(train, [], 99)
    hidden = twins.held_out(mined, train)
    left = {twins.words(pair.source) for pair in train if pair.source not in hidden}
    assert len(mined) > 3 and len(hidden) == 2 * len(mined)
    for twin in mined:
        assert twin.entry.source not in hidden and twins.words(twin.pair.source) not in left


def test_each_perturbation_tells_a_right_output_from_a_wrong_one():
    [clause] = perturbations.clauses([Pair("Close all open files.", "Alle schließen.")], "de")
    assert clause.text == "Close all open files or ask your teacher."
    assert clause.fails("Alle schließen.") and not clause.fails("Oder den Lehrer fragen.")
    [capitals] = perturbations.capitals([Pair("Size", "Größe"), Pair("Size %s", "%s groß")], "de")
    assert capitals.text == "SIZE" and capitals.fails("Größe") and not capitals.fails("GRÖSSE")
    entry = Pair("The disk is full. Try again later.", "Die Platte ist voll. Bitte später.")
    first, second = perturbations.sentences([entry], "de")
    assert first.fails("Bitte später.") and not second.fails("Bitte später.")
    [changed] = perturbations.reworded([entry], "de")
    assert changed.text == "The report is full." and not changed.fails("Der Bericht ist voll.")


def test_ties_at_the_edge_of_the_lowest_third_share_its_places():
    is_bad = [True, True, False, False, False, False]
    assert in_lowest_third([0.1, 0.2, 0.3, 0.4, 0.5, 0.6], is_bad) == 2
    assert in_lowest_third([0.6, 0.5, 0.4, 0.3, 0.2, 0.1], is_bad) == 0
    assert in_lowest_third([0.1, 0.5, 0.5, 0.9, 0.9, 0.9], is_bad) == 1.5
    assert in_lowest_third([1.0] * 6, is_bad) == pytest.approx(2 / 3)


def test_saved_outputs_do_not_stand_in_for_other_texts(tmp_path):
    output = Output("app-en-de", "A\u2028B", "C", 0.5, ["Odd."])
    (path := tmp_path / "saved.jsonl").write_text(json_lines([asdict(output)]), "utf-8")
    assert Saved(path).translate("app-en-de", [output.source]) == [output]
    with pytest.raises(SystemExit, match="lacks 1 texts"):
        Saved(path).translate("app-en-fr", [output.source])


def test_labels_return_from_the_sheet_to_their_systems(tmp_path, monkeypatch, capsys):
    old = {"Cut": "bad", "Copy": "bad", "Row": "good || goods"}
    new = {"Row": ("good", 0.9, ["Odd."]), "Copy": ("good", 0.7, []), "Cut": ("worse", 0.1, [])}
    for corpus in grading.CORPORA:
        (tmp_path / corpus).mkdir()
        for split, rows in {
            "test": [{"source": each, "target": "fine"} for each in old],
            "graded": [{"source": s, "output": o, "grade": "wrong"} for s, o in old.items()],
        }.items():
            packed = gzip.compress(json_lines(rows).encode())
            (tmp_path / corpus / f"{split}.jsonl.gz").write_bytes(packed)
    outputs = [Output(corpus, each, *new[each]) for corpus in grading.CORPORA for each in new]
    (saved := tmp_path / "new.jsonl").write_text(json_lines(map(asdict, outputs)))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["grading", *map(str, [*arguments, "--data", tmp_path])])
        grading.main()
        return capsys.readouterr().out

    rows = list(map(json.loads, run("sheet", saved).splitlines()))
    assert len(rows) == 10  # Both systems gave one output for "Row".
    assert {*rows[0]} == {"id", "language", "source", "reference", "output"}
    lines = [f"{row['id']} {'usable' if row['output'] == 'good' else 'wrong'}\n" for row in rows]
    (labels := tmp_path / "labels.txt").write_text("".join(lines[1:]))
    assert json.loads(run("sheet", saved, "--labels", labels)) == rows[0]
    with pytest.raises(SystemExit, match="1 outputs have no label"):
        run("score", saved, "--labels", labels)
    capsys.readouterr()
    labels.write_text("".join(lines))
    before, after = run("score", saved, "--labels", labels).split(str(saved))
    assert "2 usable, 0 edit, 4 wrong" in before and "stored grade: 4 of 6" in before
    assert "4 usable, 0 edit, 2 wrong" in after and "as stored: -2 " in after
    assert "wrong with a warning: 0 of 2" in after and "correct with a warning: 2 of 4" in after
    assert "least confident third: 2 of 2" in after and "mean 0.10, correct 0 of 2" in after


def test_a_doubt_marks_the_token_at_its_place():
    tagged = mlqe.Tagged("a „cat“, a cat's", ["a", '"', "cat", '"', ",", "a", "cat", "'s"], [])
    assert np.flatnonzero(tagged.marked([(3, 6)])).tolist() == [2]
    assert np.flatnonzero(tagged.marked([(11, 16)])).tolist() == [6, 7]


def test_the_word_scores_follow_their_definitions():
    is_marked, is_bad = np.random.default_rng(0).random((2, 200)) < [[0.2], [0.4]]
    expected = is_bad[is_marked].mean(), is_marked[is_bad].mean(), np.corrcoef(is_marked, is_bad)
    assert mlqe.word_scores(is_marked, is_bad) == pytest.approx((*expected[:2], expected[2][0, 1]))
