from pathlib import Path

from serving import serving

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
