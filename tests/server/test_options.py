"""The server takes the command's options, and each front end spells an option in its own terms."""

import time

import pytest
from server.threaded import threaded

import omoide
from omoide.core.entries import Languages
from omoide.server.services.config import ServerConfig

PAIRS = {"Open the door": "Tür öffnen"}
TWO_TARGETS = "en,de,fr\nDoor,Tür,Porte\n"


def finished(http, response):
    while (job := http.get(f"/api/jobs/{response.json()['id']}").json())["state"] in (
        "waiting",
        "running",
    ):
        time.sleep(0.02)
    return job


def test_the_method_serves_requests_and_fills(memory_of):
    """The server has no model, so only the fuzzy method can translate a new sentence."""
    with threaded({None: [memory_of(PAIRS).path]}, method="fuzzy") as http:
        response = http.post("/api/translate", json={"text": "Open the big door"})
        assert response.json()["text"] == "Tür öffnen"
        job = finished(http, http.post("/api/fills?name=a.txt", content="Open the big door\n"))
        assert http.get(f"/api/jobs/{job['id']}/file").text == "Tür öffnen\n"


def test_a_method_takes_its_settings_and_needs_a_memory():
    config, pair = ServerConfig(method="knn-mt", method_settings=["k=3"]), Languages("en", "de")
    assert config.translation_options(pair, has_memory=True).method.k == 3
    assert config.translation_options(pair, has_memory=False).method is None


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--method bm25", "bm25 is no method for `translate`"),
        ("--method knn-mt --set colour=3", "colour"),
        ("--set k=3", "such as --method knn-mt"),
    ],
)
def test_a_wrong_method_stops_the_server_at_once(flags, cause, run):
    assert cause in run("serve", "--to", "de", "--port", 0, *flags.split(), ok=False).stderr


def test_each_front_end_spells_an_option_in_its_own_terms(run, tmp_path):
    (table := tmp_path / "table.csv").write_text(TWO_TARGETS, encoding="utf-8")
    assert "--to" in run("add", "new", table, ok=False).stderr

    memory = omoide.Memory.open(tmp_path / "empty", create=True)
    with pytest.raises(omoide.OmoideError, match=r"languages\[1\]") as raised:
        memory.add_file(table)
    assert "to" in raised.value.options

    # The workbench shows the errors of the API and of its jobs as they come.
    with threaded({None: [memory.path]}) as http:
        response = http.post("/api/memories/1/imports?name=table.csv", content=TWO_TARGETS)
        error = finished(http, response)["error"]
    assert "the target language" in error
    assert "--" not in error


def test_an_api_error_tells_the_servers_options_from_the_clients(passages_of):
    with threaded(
        {None: [passages_of(["The lamp is lit."]).path]}, engine="onnx", device="cuda"
    ) as http:
        response = http.post("/api/complete", json={"text": "The lamp"})
    assert "use the server's --engine torch" in response.json()["error"]
