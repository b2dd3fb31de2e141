from pathlib import Path

from serving import serving

import omoide

M2 = Path(__file__).parents[2] / "examples/corrections.m2"


def test_each_edit_comes_with_its_example(checkpoint):
    with serving("-m", M2, "--corrector", checkpoint("t5")) as server:
        assert server.http.get("api/status").json()["pairs"] == []
        reply = server.http.post("api/correct", json={"text": "It depends of the weather."}).json()
        assert server.http.post("api/correct", json={"text": "x" * 10_001}).status_code == 422
    (edit,) = reply["edits"]
    assert (reply["text"], edit["start"], edit["end"]) == ("It depends on the weather.", 11, 13)
    example = edit["example"]
    assert (example["memory"], example["file"], example["target_start"]) == (1, M2.name, 11)


def test_it_needs_a_memory_of_corrections(http):
    assert "holds corrections" in http.post("api/correct", json={"text": "a"}).json()["error"]
    assert (
        "translates en→de"
        in http.post("api/correct", json={"text": "a", "memory": 1}).json()["error"]
    )


def test_a_correction_goes_to_the_memory_of_its_languages(checkpoint, memory_of, tmp_path):
    essays = omoide.Memory.open(tmp_path / "essays", create=True)
    essays.add("He go.", "He goes.", languages=("en", "en"))
    models = "--model", checkpoint("t5"), "--corrector", checkpoint("t5")
    with serving("-m", essays.path, "-m", memory_of({"Go": "Los"}).path, *models) as server:
        post, pair = server.http.post, {"source": "I am agree.", "target": "I agree."}
        assert post("api/corrections", json=pair | {"target_language": "en"}).json()["memory"] == 1
        assert post("api/correct", json={"text": "I am agree."}).json()["text"] == "I agree."
        assert (
            post("api/corrections", json={"source": "No", "target": "Nein"}).json()["memory"] == 2
        )
        paths = server.http.get("api/openapi.json").json()["paths"]
        assert "Serving en→de, corrections (en)" in server.log.read_text()
    names = [each["operationId"] for its in paths.values() for each in its.values()]
    assert len(names) == len(set(names))
