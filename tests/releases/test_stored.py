"""What each release stored must open whole. `store.py` wrote the archives."""

import json
import shutil
from pathlib import Path

import pytest
from releases.in_process import records, served
from releases.store import RUNS, UNSEEN, contents, first_step

from omoide import Memory, OmoideError, Searcher, Translator

ARCHIVES = sorted(Path(__file__).parent.glob("*.zip"))


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.stem)
def expected(request, tmp_path, monkeypatch):
    """What the release itself read. A copy of its folders is the working directory."""
    shutil.unpack_archive(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text())


def texts(memory):
    return [(each.source, each.target, each.context, each.name) for each in Memory.open(memory)]


def found(memory, query):
    return [hit.entry.id for hit in Searcher(memory, method="bm25").search(query).hits]


def test_the_first_release_is_kept():
    assert "0.1.0" in [archive.stem for archive in ARCHIVES]


def test_every_memory_opens_whole(expected):
    assert len(expected["memories"]) == 4
    for folder, held in expected["memories"].items():
        assert contents(Memory.open(folder)) == held


def test_pairs_are_matched_by_context_and_age_and_searched(expected):
    translate = Translator("pairs", method="fuzzy").translate
    assert translate("Open", "verb").text == "Öffnen"
    assert translate("Open", "state").text == "Geöffnet"
    assert translate("Stop the wheel").text == "Mühlrad anhalten"
    assert translate("Open that sluice").match.id == 3
    assert found("pairs", "Schleuse") == [3]
    assert found("pairs", "axle") == []
    assert translate("Grease axle").match is None


def test_pairs_keep_their_identities_ids_and_origins(expected):
    memory = Memory.open("pairs")
    assert memory.add("Open", "Geöffnet", context="state").id == 2
    assert memory.add("Sift the flour", "Mehl sieben").id == 8  # 7 was removed.
    assert found(memory, "flour") == [8]
    assert memory.remove_origin("manual.jsonl") == 2
    assert str(memory.lookup("Open the sluice").origin) == "/mill/menus.tmx:6"


def test_passages_are_searched_and_added_to(expected):
    memory = Memory.open("passages")
    (hit,) = Searcher(memory, method="bm25").search("flour").hits
    assert str(hit.entry.origin) == "/mill/leaflet.pdf, page 2"
    assert memory.add_text("The miller lives upstairs.", title="People").id == 4
    assert memory.add_text("Bran goes to the hens.").id == 5
    assert found(memory, "hens") == [5]


@pytest.mark.parametrize("memory", ["pairs", "passages"])
def test_an_export_holds_every_entry(expected, memory):
    records("export", memory, "-o", "all.jsonl")
    records("add", "again", "all.jsonl")
    assert texts("again") == [tuple(each[1:5]) for each in expected["memories"][memory]["entries"]]


def test_a_server_finds_its_annexes_and_reuses_no_id(expected):
    with served(Path("pairs")) as http:
        _, annex = http.get("memories").json()["data"]
        assert (annex["id"], annex["name"], annex["description"]) == (1001, "Bakery", "Für Brot")
        asked = {"q": "Rye", "source": "en", "target": "de", "hints": 1001}
        assert http.get("translate", params=asked).json()["data"]["translation"] == "Roggen"
        assert http.post("memories", json={"name": "New"}).json()["data"]["id"] == 1003


@pytest.mark.parametrize("folder", RUNS)
def test_a_trained_folder_scores_as_it_did(expected, folder):
    then = expected["first steps"][folder]
    if folder == "model":  # Its scores follow the shipped gate. "adapted" has the same weights.
        then = {"token": then["token"]}
    now = first_step(folder)
    assert {name: now[name] for name in then} == pytest.approx(then, rel=0.01)
    shutil.rmtree("pairs/derived")
    assert first_step(folder) == pytest.approx(now, rel=0.01)
    assert Translator("pairs", model=folder, max_length=4).translate(UNSEEN).match.id == 3


@pytest.mark.parametrize("folder", RUNS)
def test_a_finished_run_is_recognised(expected, folder):
    (report,), (then,) = records("train", *RUNS[folder], "-o", folder), expected["runs"][folder]
    assert {name: report[name] for name in then} == then


def test_a_trained_folder_of_a_newer_format_asks_for_an_upgrade(expected):
    Path("model/omoide.json").write_text('{"format_version": 99, "unheard_of": true}')
    with pytest.raises(OmoideError, match="upgrade omoide"):
        Translator("pairs", model="model")
