"""A served memory is replaced by one of other languages, or of the other kind."""

import shutil

import pytest
from server.threaded import threaded

import omoide

WORDS = {"de": "Sichern", "fr": "Enregistrer"}


def put(path, language):
    """In place of what is there. No language stands for passages."""
    if path.suffix == ".csv":
        path.write_text(f"en,{language}\nSave,{WORDS[language]}\n")
    elif path.suffix == ".po":
        header = f'msgid ""\nmsgstr "Language: {language}\\n"\n'
        path.write_text(f'{header}\nmsgid "Save"\nmsgstr "{WORDS[language]}"\n')
    else:
        shutil.rmtree(path, ignore_errors=True)
        memory = omoide.Memory.open(path, create=True)
        if language:
            memory.add("Save", WORDS[language], languages=("en", language))
        else:
            memory.add_text("Save the whales.")
    return path


def answers(http, target):
    """Of the three protocols."""
    asked = {"q": "Save", "source": "en", "target": target}
    replies = [
        http.post("/translate", json=asked),
        http.get("/translate", params=asked),
        http.get(f"/tmserver/en/{target}/unit/Save"),
    ]
    return [word for reply in replies for word in WORDS.values() if word in reply.text]


@pytest.mark.parametrize("name", ["folder", "a.csv", "a.po"])
def test_requests_follow_the_languages_that_a_memory_has_now(name, tmp_path):
    with threaded({None: [put(tmp_path / name, "de")]}) as http:
        for now, other in ("de", "fr"), ("fr", "de"), ("de", "fr"):
            put(tmp_path / name, now)
            assert answers(http, other) == []
            assert answers(http, now) == [WORDS[now]] * 3


@pytest.mark.parametrize("name", ["folder", "a.csv", "a.po"])
def test_a_pair_that_was_asked_for_takes_no_memory_of_another(name, tmp_path):
    with threaded({None: [put(tmp_path / name, "de")]}, languages=("en", "de")) as http:
        assert answers(http, "de") == ["Sichern"] * 3
        put(tmp_path / name, "fr")
        assert answers(http, "de") == []


def test_requests_follow_the_kind_that_a_memory_has_now(tmp_path):
    with threaded({None: [put(path := tmp_path / "folder", "de")]}) as http:

        def found(query):
            reply = http.get("/api/memories/1/entries", params={"query": query})
            return [each["text"] or each["target"] for each in reply.json()["entries"]]

        assert found("sichern") == ["Sichern"]
        put(path, None)
        assert (found("whales"), http.get("/languages").json()) == (["Save the whales."], [])
        put(path, "fr")
        assert found("enregistrer") == ["Enregistrer"]
        assert http.post("/api/search", json={"query": "Save"}).status_code == 404


def test_a_memory_that_has_gone_fails_only_its_own_requests(tmp_path):
    with threaded({None: [put(tmp_path / each, each) for each in WORDS]}) as http:
        shutil.rmtree(tmp_path / "de")
        assert (answers(http, "de"), answers(http, "fr")) == ([], ["Enregistrer"] * 3)
