from urllib.parse import quote

import pytest


@pytest.mark.parametrize("base", ["/tmserver", "/api/v1"])
def test_matches_have_their_real_scores(http, base):
    def found(text, **options):
        return http.get(f"{base}/en_us/de/unit/{quote(text, safe='')}", params=options).json()

    assert found("Descale the machine every 3 months.")[0]["quality"] == 100
    close = found("Descale the machine every 2 months.")
    assert [(each["target"], each["quality"]) for each in close] == [
        ("Entkalke die Maschine alle 3 Monate.", 86)
    ]
    assert found("", source="Descale the machine every 2 months.") == close
    more = found("Descale the machine every 2 months.", min_similarity=1, max_candidates=3)
    assert len(more) == 3
    assert more == sorted(more, key=lambda each: -each["quality"])
    assert found("Quarks") == []
    assert "fr" in http.get(f"{base}/languages/").json()["targetLanguages"]


def test_a_text_may_hold_anything_that_a_path_minds(http):
    text = "and/or 100%25 ?#\nkey/../acme\n"
    url = f"/acme/tmserver/en/de/unit/{quote(text, safe='')}"
    assert http.put(url, json={"source": text, "target": "x"}).status_code == 200
    assert [(each["source"], each["quality"]) for each in http.get(url).json()] == [(text, 100)]


def test_weblates_placeholders_come_back(http):
    (best,) = http.get("/tmserver/en/de/unit/Delete [X7X] files from [X21X]").json()
    assert (best["target"], best["quality"]) == ("[X7X] Dateien aus [X21X] löschen", 100)
