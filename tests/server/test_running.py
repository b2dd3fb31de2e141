import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from serving import serving

from omoide.server.http.languages import codes_of
from omoide.server.services.jobs.queue import CAPACITY

EN_DE = {"source": "en", "target": "de"}
LONG = "".join(f"This is sentence number {n} of a long file.\n" for n in range(2000))


def test_a_busy_server_stops_cleanly(tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    options = "--memory", tmp_path / "new", "--create", "--to", "de"
    with serving(*options, ready="Serving", TMPDIR=str(temporary)) as server:
        http = server.http
        # The model is still loading.
        assert http.post("/suggest", data={"q": "Lid", "s": "Kappe", **EN_DE}).status_code == 200
        assert (
            http.post("/translate", data={"q": "Lid", **EN_DE}).json()["translatedText"] == "Kappe"
        )
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(http.post, "/translate", json={"q": LONG, **EN_DE})
            http.post("/api/fills?name=a.txt", content=LONG)
            while not any(temporary.glob("omoide-jobs-*/*/omoide-*")):
                time.sleep(0.05)
            fills = [http.post("/api/fills?name=a.txt", content="Lid") for _ in range(CAPACITY + 1)]
            assert [each.status_code for each in fills] == [202] * CAPACITY + [429]
            server.process.terminate()
            assert server.process.wait() == 0
        assert waiting.result().json().keys() <= {"error", "translatedText"}
    assert [*temporary.glob("omoide*")] == []


def test_a_port_in_use_is_told(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run("serve", "--to", "de", "--port", taken.getsockname()[1], ok=False)
    assert "already in use" in result.stderr


@pytest.mark.parametrize(
    ("served", "codes"),
    [
        ("de", ["de"]),
        ("pt-BR", ["pt-BR", "pt"]),
        ("zh", ["zh-Hans"]),
        ("zh-CN", ["zh-CN", "zh-Hans"]),
        ("zh-TW", ["zh-TW", "zh-Hant"]),
        ("sr-Latn", ["sr-Latn"]),
        ("sr-Cyrl", ["sr-Cyrl", "sr"]),
        ("tlh", ["tlh"]),
    ],
)
def test_no_code_is_listed_that_could_mean_another_script(served, codes):
    assert codes_of(served) == codes
