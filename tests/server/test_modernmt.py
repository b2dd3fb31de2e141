import gzip

import pytest
from serving import serving

EN_DE = {"source": "en", "target": "de"}
TMX = """<tmx version="1.4"><header srclang="en"/><body><tu>
<tuv xml:lang="en"><seg>Cup</seg></tuv><tuv xml:lang="de"><seg>Becher</seg></tuv>
<tuv xml:lang="fr"><seg>Tasse</seg></tuv></tu></body></tmx>"""


@pytest.fixture
def send(http):
    """As the `modernmt` package does."""

    def call(method, path, given=None, files=None, status=200):
        body = {"data": given, "files": files} if files else {"json": given}
        reply = http.post(path, headers={"X-HTTP-Method-Override": method}, **body)
        assert reply.status_code == reply.json()["status"] == status, reply.text
        assert ("error" in reply.json()) == (status != 200)
        return reply.json()["data"] if status == 200 else reply.json()["error"]["message"]

    return call


def test_hints_select_memories_whose_content_can_be_replaced(send):
    def translated(**more):
        return send("get", "/translate", {"q": ["Cup"], **EN_DE, **more})[0]["translation"]

    a, b = (send("post", "/memories", {"name": name})["id"] for name in "ab")
    pair = {**EN_DE, "sentence": "Cup", "tuid": "1"}
    job = send("post", f"/memories/{a}/content", pair | {"translation": "Haferl"})
    assert send("get", f"/import-jobs/{job['id']}") == job | {"memory": a, "size": 1, "progress": 1}
    files = {"tmx": ("x", gzip.compress(TMX.encode()))}
    assert send("post", f"/memories/{b}/content", {"compression": "gzip"}, files)["size"] == 2
    assert (translated(hints=f"{a},{b}"), translated(hints=[b, a])) == ("Haferl", "Becher")
    assert translated(context_vector=f"{a}:0.2,{b}:0.5") == "Becher"
    assert translated(hints=b, target="fr") == "Tasse"
    assert translated() not in ("Haferl", "Becher")
    send("put", f"/memories/{a}/content", pair | {"sentence": "Mug", "translation": "Humpen"})
    assert translated(hints=f"{a},{b}") == "Becher"

    send("get", "/acme/translate", {"q": "Cup", **EN_DE, "hints": a}, status=404)
    assert send("put", f"/memories/{b}", {"name": "c"})["name"] == "c"
    send("delete", f"/memories/{b}")
    assert b not in [each["id"] for each in send("get", "/memories")]
    assert send("post", "/memories", {"name": "d"})["id"] > b
    send("delete", f"/memories/{b}", status=404)


def test_a_glossary_as_weblate_makes_it(http, send):
    id = http.post("/memories", data={"name": "weblate:1:en:de:x"}).json()["data"]["id"]
    files = {"csv": ("tmp.csv", "en,de\r\nhouse,Hütte\r\n")}
    reply = http.post(f"/memories/{id}/glossary", data={"type": "unidirectional"}, files=files)
    assert reply.json()["data"]["size"] == 1

    def translated(**more):
        reply = http.get("/translate", params={"q": "The house is old.", **EN_DE, **more})
        return reply.json()["data"]["translation"]

    assert "Hütte" in translated(glossaries=id)
    assert "Haus" in translated()
    terms = [{"term": "Villa", "language": "de"}, {"term": "house", "language": "en"}]
    other = send("post", "/memories", {"name": "terms"})["id"]
    send("post", f"/memories/{other}/glossary", {"type": "equivalent", "terms": terms})
    assert "Villa" in translated(glossaries=other)


def test_the_served_memories_are_listed_and_cannot_be_deleted(send):
    assert [each["name"] for each in send("get", "/memories")][:2] == ["first", "espresso.tmx"]
    assert {"en", "de", "fr"} <= {*send("get", "/translate/languages")}
    assert "started with" in send("delete", "/memories/1", status=403)
    pair = {**EN_DE, "sentence": "a", "translation": "b"}
    assert "only be read" in send("post", "/memories/2/content", pair, status=403)
    assert "not served" in send("get", "/translate", {"q": "a", "target": "ko"}, status=400)
    cut = send("post", "/memories/1/content", files={"tmx": ("x", TMX[:-20])}, status=400)
    assert cut.startswith("modernmt.tmx")


def test_a_served_file_that_was_deleted_is_still_listed(tmp_path):
    (tmp_path / "notes.txt").write_text("The boat comes on Tuesdays.\n")
    with serving(f"--memory={tmp_path / 'notes.txt'}") as server:
        (tmp_path / "notes.txt").unlink()
        assert [each["name"] for each in server.http.get("/memories").json()["data"]] == [
            "notes.txt"
        ]
