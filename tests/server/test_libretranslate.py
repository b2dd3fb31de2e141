import gzip

import pytest

EN_DE = {"source": "en", "target": "de"}
KNOWN = "Descale the machine every 3 months."
ITS_GERMAN = "Entkalke die Maschine alle 3 Monate."


def translated(http, q, path="/translate", **more):
    reply = http.post(path, json={"q": q, **EN_DE, **more})
    assert reply.status_code == 200, reply.text
    return reply.json()["translatedText"]


@pytest.mark.parametrize("way", ["json", "data", "params"])
def test_parameters_come_in_any_way_and_a_list_gives_a_list(http, way):
    def reply(q):
        given = {"q": q, "source": "EN", "target": "de_DE", "api_key": "anything"}
        return http.post("/translate", **{way: given}).json()

    assert reply(f" {KNOWN}\n") == {"translatedText": f" {ITS_GERMAN}\n"}
    assert reply([KNOWN, ""]) == {"translatedText": [ITS_GERMAN, ""]}


def test_bodies_are_read_as_curl_sends_them(http):
    def sent(body):
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        return http.post("/translate?source=en&target=de", content=body, headers=form).json()

    text = "https://example.org/Grün"
    assert sent(f"q={text}") == sent(f'{{"q": "{text}"}}') == {"translatedText": text}
    assert "UTF-8" in sent("q=Gr%FCn")["error"]
    assert "UTF-8" in http.post("/translate?q=Gr%FCn", json=EN_DE).json()["error"]


def test_the_languages_choose_the_memory(http):
    assert translated(http, ["Save"], target="fr") == ["Enregistrer"]
    listed = {each["code"]: each for each in http.get("/languages").json()}
    assert {"de", "fr"} <= {*listed["en"]["targets"]}
    assert listed["fr"] == {"code": "fr", "name": "French", "targets": []}
    settings = http.get("/frontend/settings").json()
    assert settings["language"]["target"] == {"code": "de", "name": "German"}
    assert http.get("/health").json() == {"status": "ok"}


def test_a_suggestion_is_learnt_at_once(http):
    similar = "Rinse the steam wand with cold water."
    assert "Dampflanzerl" not in translated(http, similar)
    pair = {
        "q": "Rinse the steam wand with warm water.",
        "s": "Spüle das Dampflanzerl mit warmem Wasser.",
    }
    assert http.post("/suggest", data=pair | EN_DE).json() == {"success": True}
    assert translated(http, pair["q"]) == pair["s"]
    assert "Dampflanzerl" in translated(http, similar)


def test_weblates_placeholders_match_the_memorys(http):
    assert translated(http, "Delete [X7X] files from [X21X]") == "[X7X] Dateien aus [X21X] löschen"
    assert "[X13X]" in translated(http, "The children [X13X] sing a song.")


def test_weblates_probe_passes_whatever_is_served(http):
    assert translated(http, ["test"], "/tokyo/translate") == ["test"]
    assert http.get("/tokyo/translate", params={"q": "test", **EN_DE}).json()["status"] == 200
    assert http.get("/tokyo/tmserver/en/de/unit/test").json() == []
    assert http.post("/tokyo/translate", json={"q": "Save", **EN_DE}).status_code == 400
    assert translated(http, "Save", "/tokyo/translate", target="ja") == "保存"


def test_html_keeps_its_markup_and_scripts(http):
    html = f'<p class="a">{KNOWN}</p><script>var house = 1</script><p>{KNOWN}</p>'
    reply = http.post(
        "/translate", json={"q": [html, "", "<br>"], "format": "html", "alternatives": 2, **EN_DE}
    )
    assert reply.json() == {
        "translatedText": [html.replace(KNOWN, ITS_GERMAN), "", "<br>"],
        "alternatives": [[], [], []],
    }


def test_detection_and_alternatives(http):
    given = {"q": "The weather is nice today.", "source": "auto", "target": "de", "alternatives": 2}
    reply = http.post("/translate", json=given).json()
    assert reply["detectedLanguage"]["language"] == "en"
    assert 50 < reply["detectedLanguage"]["confidence"] <= 100
    assert len({reply["translatedText"], *reply["alternatives"]}) == 3
    for text, code in ("Hello world", "en"), ("Datei speichern", "de"), ("これは何ですか", "ja"):
        assert http.post("/detect", data={"q": text}).json()[0]["language"] == code


def test_a_file_is_translated_and_served_to_its_client_alone(http):
    files = {"file": ('../"a\r\n.txt', f"{KNOWN}\n")}
    url = http.post("/translate_file", data=EN_DE, files=files).json()["translatedFileUrl"]
    reply = http.get(url)
    assert (reply.text, reply.headers["content-disposition"][:10]) == (
        f"{ITS_GERMAN}\n",
        "attachment",
    )
    assert http.get(url.replace("/download_file", "/acme/download_file")).status_code == 404


@pytest.mark.parametrize(
    ("name", "content", "ending"),
    [
        ("A.POT.GZ", gzip.compress(b'msgid "Close"\nmsgstr ""\n', mtime=0), ".de.po.gz"),
        ("a.pot#1", "Close", ".de.pot%231"),
    ],
    ids=["packed", "odd"],
)
def test_a_translated_file_is_named_for_its_language(http, name, content, ending):
    reply = http.post("/acme/translate_file", data=EN_DE, files={"file": (name, content)})
    assert reply.json()["translatedFileUrl"].endswith(ending)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"q": ""}, "q is missing"),
        ({"q": []}, "parameter q"),
        ({"q": {"a": 1}}, "not one text"),
        ({"q": ["a", 1]}, "pass a string"),
        ({"target": "ko"}, "en→ko is not served"),
        ({"target": "what?"}, "not a language code"),
        ({"format": "pdf"}, "not supported"),
        ({"alternatives": "many"}, "whole number"),
        ({"alternatives": 99}, "alternatives"),
        ({"q": "a" * 100_001}, "at most 100,000"),
        ({"q": ["a"] * 1001}, "at most 1,000"),
    ],
)
def test_refusals(http, given, cause):
    reply = http.post("/translate", json={"q": "Hi", **EN_DE} | given)
    assert reply.status_code == 400
    assert cause in reply.json()["error"]


@pytest.mark.parametrize(
    "body", ["[1]", "{", "[" * 100_000, '{"q": "\\ud800", "source": "en", "target": "de"}']
)
def test_a_bad_body_is_refused(http, body):
    assert http.post("/translate", content=body).status_code == 400
