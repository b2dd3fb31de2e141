import pytest

import omoide
from omoide.core.errors import InputError
from omoide.tasks.evaluate.study import choose_systems, run_study

EN_DE = ("en", "de")
THEIRS = [("_Paste", "E_infügen"), ("Checks", "Schecks"), ("Delete %s", "%s löschen")]


@pytest.fixture
def translator(checkpoint, jsonl):
    def make(memory=None, **options):
        references = jsonl(THEIRS, "theirs.jsonl")
        given = {"languages": EN_DE, "model": checkpoint("marian"), "max_length": 8} | options
        return omoide.Translator(memory, references=references, **given)

    return make


@pytest.mark.parametrize("own", [None, {"Paste it": "Füge es ein"}])
def test_a_label_takes_the_references_translation_but_is_no_match(translator, memory_of, own):
    label, sentence = translator(own and memory_of(own)).translate_many(["Paste…", "Delete {n}"])
    assert (label.text, sentence.text) == ("Einfügen…", "{n} löschen")
    assert {span.memory for span in label.spans} == {"<references>"}
    assert label.entries[0].is_reference and 0.5 < label.confidence < 1
    assert (label.match and label.match.source) == (own and "Paste it")


def test_the_users_memory_and_glossary_outrank_them(translator, memory_of, jsonl):
    terms = jsonl([("paste", "kleben")], "terms.jsonl")
    results = translator(memory_of({"Checks:": "Prüfungen:"}), glossary=terms, model=None)
    assert results.translate("Checks").text != "Schecks"
    assert results.translate("Paste").text == "Kleben"


@pytest.mark.parametrize("method", ["gated", "knn-mt", "sk-mt", "pieces", "fast-knn-mt"])
def test_a_method_runs_with_references_alone(translator, method):
    assert translator(method=method).translate("Paste the checks").source


def test_their_entries_reach_the_mixer_with_keys(translator):
    from omoide.core.seams import Query
    from omoide.methods.translation.gated.method import retrieve_entries

    resources = translator().resources
    (found,) = retrieve_entries(resources, [Query("Paste the checks", [1, 2])])
    assert {hit.entry.target for hit in found.hits} == {"E_infügen", "Schecks"}
    assert all(map(len, found.keys))


def test_a_fill_never_approves_them(translator, memory_of, tmp_path):
    path = tmp_path / "de.po"
    path.write_text('msgid "Delete %s"\nmsgstr ""\n')
    memory = memory_of({"Cut": "Ausschneiden"})
    report = omoide.fill(path, path, memory, translator().options)
    assert [unit.action for unit in report.units] == ["review"]
    assert "fuzzy" in path.read_text() and "%s löschen" in path.read_text("utf-8")
    assert len(memory) == 1


def test_a_missing_reference_or_language_is_refused_at_once(memory_of, tmp_path):
    with pytest.raises(InputError, match="no reference at"):
        omoide.Translator(memory_of({"a": "b"}), references=[tmp_path / "missing"])
    with pytest.raises(InputError, match="many languages"):
        omoide.Translator(references=[tmp_path])


def test_the_plain_system_of_a_study_has_none(translator, memory_of, jsonl):
    test, memory = jsonl([("Paste", "Einfügen")]), memory_of({"Cut": "Ausschneiden"})
    systems = choose_systems([], None, None, None, None)
    study = run_study([memory.path], systems, translator().options, test=test)
    assert [each.chrf == 100 for each in study.evaluations] == [False, False, True]


def test_the_command_explains_a_reference(run, checkpoint, jsonl):
    given = "--model", checkpoint("marian"), "--reference", jsonl(THEIRS, "theirs.jsonl")
    shown = run("translate", "Paste", "--to", "de", "--explain", *given).stdout
    assert "[Einfügen]#ref:1" in shown and "(reference, theirs.jsonl:1)" in shown


def test_keys_survive_a_rebuild(translator, jsonl, monkeypatch):
    first = translator()
    first.translate("Paste the checks")
    jsonl([("Cut", "Ausschneiden"), *THEIRS], "theirs.jsonl")
    resources = omoide.Translator(None, first.options).resources
    monkeypatch.setattr("omoide.search.datastore.keys.make_keys", None)
    hits = resources.retriever.retrieve("Paste the checks")
    assert len(resources.references) == 4
    assert len(resources.keys_of([hit.entry for hit in hits], is_short=True)) == 2
