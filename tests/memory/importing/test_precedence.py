"""The latest decision of a person wins, and importing known text is no decision."""

import json
import shutil
import tempfile
import unicodedata
from datetime import UTC, datetime, timedelta
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from releases.in_process import command, records

from omoide import Memory, Translator
from omoide.formats.export import write_entries

EN_DE = "en", "de"
OLD, NEW, THIRD = "Speichern", "Sichern", "Ablegen"


@pytest.fixture
def memory(tmp_path):
    return Memory.open(tmp_path / "m", create=True)


@pytest.fixture
def po(tmp_path):
    def write(target, date="YEAR-MO-DA HO:MI+ZONE", name="de.po", context=None, language="de"):
        header = f'msgid ""\nmsgstr "Language: {language}\\nPO-Revision-Date: {date}\\n"\n\n'
        message = f'msgctxt "{context}"\n' * bool(context) + f'msgid "Save"\nmsgstr "{target}"\n'
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(header + message)
        return path

    return write


@pytest.fixture
def keyed(tmp_path, memory):
    def add(name="de.json", **targets):
        (tmp_path / "en.json").write_text(json.dumps(dict.fromkeys(targets, "Save")))
        (tmp_path / name).write_text(json.dumps(targets))
        return memory.add_parallel(tmp_path / "en.json", tmp_path / name, EN_DE)

    return add


def used(memory, context=None):
    return memory.lookup("Save", context).target


def correct(memory, how, target=NEW):
    old = memory.lookup("Save")
    if how == "remove":
        memory.remove(old.id)
    memory.add("Save", target, replacing=[old.id] * (how == "replace"))


def this_minute():
    return f"{datetime.now(UTC):%Y-%m-%d %H:%M%z}"


WAYS = pytest.mark.parametrize("how", ["add", "replace", "remove"])


@WAYS
@pytest.mark.parametrize("name", ["de.po", "copy.po"])
@pytest.mark.parametrize("is_redated", [False, True])
def test_the_old_text_does_not_undo_a_correction(memory, po, how, name, is_redated):
    memory.add_file(po(OLD))
    correct(memory, how)
    report = memory.add_file(po(OLD, this_minute() if is_redated else "", name))
    assert (used(memory), report.revived) == (NEW, 0)
    assert [(each.target, each.other_target) for each in report.conflicts] == [(NEW, OLD)]
    assert Translator(memory, method="fuzzy").translate("Save it").text == NEW


@pytest.mark.parametrize("edited", ["a.po", "z.po"])
def test_an_edit_beats_the_other_files_of_its_folder(memory, po, tmp_path, edited):
    for name in "a.po", "z.po":
        po(OLD, name=f"po/{name}")
    assert not memory.add_file(tmp_path / "po").conflicts
    po(NEW, name=f"po/{edited}")
    for _ in range(2):
        (conflict,) = memory.add_file(tmp_path / "po").conflicts
        assert used(memory) == conflict.target == NEW
        assert edited in conflict.origin


@pytest.mark.parametrize("date", ["2015-03-05 09:15+0100", "2015-03-05 09:15GMT+1"])
def test_a_catalog_is_as_old_as_it_says(memory, po, date):
    memory.add("Save", NEW, languages=EN_DE)
    assert memory.add_file(po(OLD, date)).added == 1
    memory.add_file(po(THIRD, date, "other.po"))
    assert used(memory) == NEW


def test_the_later_catalog_of_a_folder_wins_unless_it_is_a_variant(memory, po, tmp_path):
    po(NEW, "2020-01-01 00:00+0000", "po/a.po")
    po(OLD, "2015-01-01 00:00+0000", "po/b.po")
    po(THIRD, "2024-01-01 00:00+0000", "po/c.po", language="de_CH")
    assert len(memory.add_file(tmp_path / "po", EN_DE).conflicts) == 2
    assert used(memory) == NEW


@WAYS
@pytest.mark.parametrize("is_redated", [False, True])
def test_a_catalog_that_is_edited_beats_an_earlier_correction(memory, po, how, is_redated):
    memory.add_file(po(OLD, "2015-03-05 09:15+0100"))
    correct(memory, how)
    memory.add_file(po(THIRD, this_minute() if is_redated else "2015-03-05 09:15+0100"))
    assert used(memory) == THIRD


def test_a_file_that_changes_back_has_decided(memory, po):
    for target, revived in (OLD, 0), (NEW, 0), (OLD, 1), (OLD, 0), (NEW, 1):
        report = memory.add_file(po(target))
        assert (used(memory), report.revived, report.conflicts) == (target, revived, [])


def test_a_catalog_that_only_caught_up_has_not(memory, po):
    memory.add_file(po(OLD))
    memory.add("Save", NEW)
    filled = po(NEW)
    memory.add("Save", THIRD)
    memory.add_file(filled)
    assert used(memory) == THIRD


def test_a_later_date_on_a_unit_confirms_known_text(memory, jsonl):
    for name, (target, year) in enumerate([(OLD, 2015), (NEW, 2020), (OLD, 2021)]):
        unit = {"source": "Save", "target": target, "time": f"{year}-01-01"}
        memory.add_file(jsonl([unit], f"{name}.jsonl"))
        assert used(memory) == target


def test_a_date_from_a_wrong_clock_decides_only_once(memory, jsonl, monkeypatch):
    soon = datetime.now(UTC) + timedelta(hours=2)
    file = jsonl([{"source": "Save", "target": OLD, "time": soon.isoformat()}])
    memory.add_file(file)
    memory.add("Save", NEW)
    memory.add_file(file)
    monkeypatch.setattr("time.time_ns", lambda: int(soon.timestamp() + 60) * 10**9)
    memory.add_file(file)
    assert used(memory) == NEW


@pytest.mark.parametrize("ending", ["tmx", "csv", "tsv", "jsonl", "po", "xlf"])
def test_an_edit_in_an_export_wins_and_the_export_itself_changes_nothing(memory, tmp_path, ending):
    memory.add("Save", OLD, languages=EN_DE)
    write_entries(early := tmp_path / f"early.{ending}", memory, EN_DE)
    memory.add("Save", NEW)
    write_entries(path := tmp_path / f"all.{ending}", memory, EN_DE)
    memory.add_file(early)
    assert used(memory) == NEW
    for old, new in (NEW, THIRD), (THIRD, "Merken"), ("Merken", OLD):
        path.write_text(path.read_text().replace(old, new))
        memory.add_file(path)
        assert used(memory) == new


@pytest.mark.parametrize("ending", ["tmx", "csv", "jsonl"])
def test_an_export_may_be_edited_back_to_an_earlier_text(memory, tmp_path, ending):
    for target in OLD, NEW:
        memory.add("Save", target, languages=EN_DE)
    write_entries(path := tmp_path / f"all.{ending}", memory, EN_DE)
    path.write_text(path.read_text().replace(NEW, OLD))
    assert memory.add_file(path).revived == 1
    assert used(memory) == OLD


def test_an_edit_wins_in_a_tmx_with_whole_seconds_only(memory, tmp_path):
    memory.add("Save", OLD, languages=EN_DE)
    write_entries(path := tmp_path / "all.tmx", memory, EN_DE)
    path.write_text(path.read_text().replace(OLD, NEW).replace("x-omoide-time", "x-other"))
    memory.add_file(path)
    assert used(memory) == NEW


def test_a_file_that_moved_does_not_undo_a_correction(memory, po):
    memory.add_file(first := po(OLD))
    memory.add("Save", NEW)
    memory.remove_origin(first)
    assert memory.add_file(po(OLD, name="moved.po")).added == 1
    assert used(memory) == NEW


def test_what_was_removed_without_a_correction_comes_back(memory, keyed):
    keyed(a=OLD, b=NEW)
    memory.remove(memory.lookup("Save", "a").id)
    memory.remove_origin("de.json")
    assert keyed(a=OLD, b=NEW).added == 2
    assert (used(memory, "a"), used(memory, "b")) == (OLD, NEW)


@WAYS
def test_corrected_text_does_not_return_under_a_context(memory, po, keyed, how):
    memory.add("Save", OLD, languages=EN_DE)
    correct(memory, how)
    for report in keyed(button=OLD), memory.add_file(po(OLD, context="menu")), keyed(button=OLD):
        assert (report.skipped, len(report.conflicts)) == ({"corrected pair": 1}, 1)
    assert {used(memory, context) for context in (None, "button", "menu", "other")} == {NEW}
    keyed(button=THIRD)
    assert (used(memory), used(memory, "button")) == (NEW, THIRD)


def test_a_correction_under_a_key_holds_against_the_old_text_without_one(memory, keyed, po):
    keyed(button=OLD)
    memory.add("Save", NEW, context="button")
    memory.add_file(po(OLD))
    assert used(memory) == used(memory, "button") == NEW


def test_a_correction_without_a_context_reaches_keys_that_agree(memory, keyed):
    keyed(a=OLD, b=OLD)
    for target in NEW, THIRD:
        memory.add("Save", target)
        keyed(a=OLD, b=OLD)
        assert used(memory, "a") == used(memory, "b") == target
    keyed(a="Merken", b=OLD)
    assert (used(memory, "a"), used(memory, "b")) == ("Merken", THIRD)


def test_it_leaves_distinct_senses_alone_and_names_them(memory, keyed, po):
    keyed(verb=OLD)
    memory.add_file(po("Parade", context="football"))
    (report,) = records("add", memory.path, "--source", "Save", "--target", NEW)
    named = {each["context"]: each["target"] for each in report["conflicts"]}
    assert named == {"verb": OLD, "football": "Parade"}
    assert named == {context: used(memory, context) for context in named}


def test_add_names_the_pair_and_both_origins(memory, po):
    memory.add("Save", NEW, languages=EN_DE)
    path = po(OLD, "2015-03-05 09:15+0100")
    assert command("add", memory.path, path).splitlines()[1:5] == [
        "Origins disagree on 1 pair:",
        '  "Save"',
        f'    used:     "{NEW}" (added directly)',
        f'    not used: "{OLD}" ({path}:4)',
    ]
    assert records("add", memory.path, "--source", "Save", "--target", OLD)[0]["revived"] == 1


@pytest.mark.parametrize("spelt", ["Save it ", "Save it\n", " Save it", "Save\u00a0it"])
def test_a_correction_reaches_a_source_that_is_spaced_differently(memory, jsonl, spelt):
    memory.add_file(file := jsonl([(spelt, OLD)]), EN_DE)
    assert memory.lookup("Save it").target == OLD
    memory.add("Save it", NEW)
    memory.add_file(file)
    memory.add_file(jsonl([(spelt, OLD)], "copy.jsonl"))
    translate = Translator(memory, method="fuzzy").translate
    assert translate(spelt).text.strip() == translate("Save it").text == NEW


def test_files_may_tell_two_spacings_apart(memory, jsonl):
    memory.add_file(jsonl([(" of ", " von ")]))
    assert not memory.add_file(jsonl([("of", "aus")], "other.jsonl")).conflicts
    assert [memory.lookup(each).target for each in (" of ", "of")] == [" von ", "aus"]


FORMATS = pytest.mark.parametrize("ending", ["tmx", "csv", "tsv", "jsonl", "po", "xlf"])


@pytest.mark.parametrize("is_imported_between", [False, True])
def test_a_key_that_only_caught_up_decides_nothing(memory, keyed, is_imported_between):
    keyed(a=OLD, b=OLD)
    memory.add("Save", NEW)
    if is_imported_between:
        assert not keyed(a=NEW, b=OLD).conflicts
    memory.add("Save", THIRD)
    for _ in range(2):
        assert keyed(a=NEW, b=OLD).conflicts
        assert used(memory, "a") == used(memory, "b") == THIRD
    keyed(a=OLD, b=OLD)
    assert used(memory, "a") == OLD


@FORMATS
@pytest.mark.parametrize("is_superseded", [False, True])
def test_an_edit_in_an_export_is_made_now(memory, po, tmp_path, ending, is_superseded):
    memory.add_file(po(OLD, "2015-01-01 00:00+0000"))
    if is_superseded:
        memory.add("Save", NEW)
    command("export", memory.path, "-o", path := tmp_path / f"all.{ending}")
    path.write_text(path.read_text().replace(OLD, THIRD))
    (conflict,) = memory.add_file(path).conflicts
    assert (conflict.target, conflict.other_target) == (THIRD, NEW if is_superseded else OLD)
    memory.add_file(po("Merken", "2022-01-01 00:00+0000", "later.po"))
    memory.add_file(path)
    assert used(memory) == THIRD


@FORMATS
def test_an_export_matches_as_its_memory_does(memory, keyed, tmp_path, ending):
    keyed(save=OLD)
    memory.add("Save", NEW)
    command("export", memory.path, "-o", path := tmp_path / f"all.{ending}")
    copy = Memory.open(tmp_path / "copy", create=True)
    copy.add_file(path)
    assert used(copy) == used(copy, "save") == NEW
    assert {(e.target, e.context) for e in memory} <= {(e.target, e.context) for e in copy}
    assert (memory.add_file(path).added, used(memory, "save")) == (0, NEW)
    memory.add("Save", THIRD)
    memory.add_file(path)
    assert used(memory, "save") == THIRD


def test_a_later_file_does_not_return_a_key_to_its_corrected_text(memory, keyed, po):
    keyed(save=OLD)
    memory.add("Save", NEW)
    memory.add_file(po(THIRD))
    assert used(memory, "save") == THIRD


@pytest.mark.parametrize("order", [*permutations(range(3))])
@pytest.mark.parametrize("cut", [1, 2, 3])
def test_the_latest_catalog_wins_in_any_order(memory, po, order, cut):
    paths = [po([OLD, NEW, OLD][n], f"{2020 + 2 * n}-01-01 00:00+0000", f"{n}.po") for n in order]
    for batch in paths[:cut], *([path] for path in paths[cut:]):
        command("add", memory.path, *batch)
    assert used(memory) == OLD


def test_decomposed_text_is_known_text(memory, jsonl):
    memory.add_file(jsonl([("Café", "Öffnen")]), EN_DE)
    memory.add("Café", NEW)
    decomposed = tuple(unicodedata.normalize("NFD", text) for text in ("Café", "Öffnen"))
    memory.add_file(jsonl([decomposed], "decomposed.jsonl"))
    assert memory.lookup("Café").target == NEW


SOURCES = st.sampled_from(["Save", "Open"])
TARGETS = st.sampled_from("ABCD")
NAMES = st.sampled_from(["a.jsonl", "b.jsonl", "c.jsonl"])


class Decisions(RuleBasedStateMachine):
    """The model is a list, for each source, of its targets in the order of their last decision."""

    def __init__(self, root):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=root))
        self.memory = Memory.open(self.folder / "m", create=True)
        self.decided = {"Save": [], "Open": []}
        self.imported = {}  # by file and source, the last target
        self.exports = []

    def teardown(self):
        shutil.rmtree(self.folder)

    def decide(self, source, target):
        self.decided[source] = [*(each for each in self.decided[source] if each != target), target]

    @rule(source=SOURCES, text=TARGETS, replacing=st.booleans(), end=st.sampled_from(["", " "]))
    def correct(self, source, text, replacing, end):
        old = self.memory.lookup(source)
        outdated = [old.id] if old and replacing else []
        self.memory.add(source + end, text, languages=EN_DE, replacing=outdated)
        self.decide(source, text)

    @rule(name=NAMES, pairs=st.dictionaries(SOURCES, TARGETS, min_size=1))
    def add_file(self, name, pairs):
        lines = (json.dumps({"source": s, "target": t}) + "\n" for s, t in pairs.items())
        (self.folder / name).write_text("".join(lines))
        named = {each.source for each in self.memory.add_file(self.folder / name, EN_DE).conflicts}
        for source, target in pairs.items():
            order, previous = self.decided[source], self.imported.get((name, source))
            if target not in order or (previous and order.index(target) < order.index(previous)):
                self.decide(source, target)
            self.imported[name, source] = target
            assert self.decided[source][-1] == target or source in named

    @rule(ending=st.sampled_from(["tmx", "csv", "po", "xlf"]))
    def export(self, ending):
        if len(self.memory):
            self.exports.append(self.folder / f"{len(self.exports)}.{ending}")
            write_entries(self.exports[-1], self.memory, EN_DE)

    @rule(data=st.data())
    def add_an_export(self, data):
        if self.exports:
            self.memory.add_file(data.draw(st.sampled_from(self.exports)))

    @invariant()
    def the_latest_decision_is_used(self):
        for source, order in self.decided.items():
            for spelt in source, f"{source} ":
                entry = self.memory.lookup(spelt)
                assert (entry and entry.target.strip()) == (order[-1] if order else None)


def test_any_history_agrees_with_a_list_of_decisions(tmp_path, full):
    size = settings(max_examples=300 if full else 20, stateful_step_count=25)
    run_state_machine_as_test(lambda: Decisions(tmp_path), settings=size)
