"""Weblate's own three engines. `make test-full` installs Weblate, and names its folder."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from serving import serving

import omoide

EXAMPLES = Path(__file__).parents[2] / "examples"
ALL, READ, ACME = "everything-key", "reading-only-key", "key-of-acme-alone"
FORMATTED = "Delete %(count)d files from %(folder)s"
ITS_GERMAN = "Aus %(folder)s %(count)d Dateien löschen"

each_engine = pytest.mark.parametrize("engine", ["libretranslate", "modernmt", "tmserver"])


class WeblateError(Exception):
    pass


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    omoide.Memory.open(folder / "root", create=True).add_file(EXAMPLES / "espresso.tmx")
    for name, target, source, translation in [
        ("root", "de", FORMATTED, ITS_GERMAN),
        ("root", "de", "Copy and/or move 100% of it?", "Alles kopieren/verschieben?"),
        ("acme", "de", "Save", "Wegschreiben"),
        ("tokyo", "ja", "Save", "保存"),
        ("china", "zh-CN", "Save", "存盘"),
        ("brazil", "pt-BR", "Save", "Salvar"),
        ("serbia", "sr-Latn", "Save", "Sačuvaj"),
    ]:
        memory = omoide.Memory.open(folder / name, create=True)
        memory.add(source, translation, languages=("en", target))
    (folder / "keys").write_text(f"{ALL} write\n{READ} read\n{ACME} write acme\n")
    with serving(
        *("--memory", folder / "root", "--keys", folder / "keys"),
        *(f"--client={name}={folder / name}" for name in ("acme", "tokyo")),
        *(f"--client=world={folder / name}" for name in ("china", "brazil", "serbia")),
    ) as server:
        yield server


@pytest.fixture(scope="module")
def weblate(server, tmp_path_factory):
    """Calls a function of `weblate_driver.py`, with an engine set up as the manual says."""
    assert "WEBLATE" in os.environ, "Run `make test-full`, which installs Weblate."
    python, driver = Path(os.environ["WEBLATE"], "bin/python"), "weblate_driver.py"
    with subprocess.Popen(
        [python, Path(__file__).with_name(driver), tmp_path_factory.mktemp("weblate")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"no_proxy": "*", "NO_PROXY": "*"},
    ) as process:

        def call(function, engine, client="", key=ALL, vector="", **arguments):
            base = f"{server.url}/{client}".rstrip("/")
            settings = {"url": f"{base}/", "key": key, "context_vector": vector}
            if engine == "tmserver":
                settings = {"url": f"{base}/key/{key}/tmserver"}
            print(json.dumps([function, engine, settings, arguments]), file=process.stdin)
            process.stdin.flush()
            reply = json.loads(process.stdout.readline())
            if "error" in reply:
                raise WeblateError(reply["error"])
            return reply["result"]

        yield call


def texts(suggestions):
    return [text for text, _ in suggestions]


@each_engine
@pytest.mark.parametrize("client", ["", "tokyo"])
def test_the_settings_are_saved_whatever_pair_is_served(weblate, engine, client):
    assert weblate("save_settings", engine, client, READ) == []


@each_engine
@pytest.mark.parametrize("key", ["a-wrong-key", ACME])
def test_a_wrong_key_is_told_when_the_settings_are_saved(weblate, engine, key):
    (error,) = weblate("save_settings", engine, key=key)
    assert "The API key is not valid" in error


@each_engine
def test_a_project_may_use_a_private_address_once_it_is_allowed(weblate, engine):
    assert "non-public" in weblate("save_settings", engine, for_project=True)[0]
    assert weblate("save_settings", engine, for_project=True, allowed=["127.0.0.1"]) == []


@each_engine
@pytest.mark.parametrize(
    ("client", "target", "expected"),
    [
        ("acme", "de_AT", ["Wegschreiben"]),
        ("tokyo", "ja", ["保存"]),
        ("tokyo", "de", []),
        ("world", "pt_BR", ["Salvar"]),
        ("world", "zh_Hans", ["存盘"]),
        ("world", "zh_Hant", []),
        ("world", "sr_Latn", ["Sačuvaj"]),
        ("world", "sr", []),
    ],
)
def test_weblates_codes_find_the_clients_memory(weblate, engine, client, target, expected):
    key = ACME if client == "acme" else READ
    assert texts(weblate("translate", engine, client, key, text="Save", target=target)) == expected


@each_engine
def test_placeholders_match_the_memorys(weblate, engine):
    unit = {"text": FORMATTED, "flags": "python-format"}
    assert weblate("sent", engine, **unit) == "Delete [X7X] files from [X28X]"
    assert texts(weblate("translate", engine, **unit)) == [ITS_GERMAN]


@pytest.mark.parametrize("engine", ["libretranslate", "modernmt"])
def test_placeholders_pass_through_the_model(weblate, engine):
    sources = ["%s has sent you %d new messages.", "The portafilter of %s is hot."]
    first, second = weblate("translate_all", engine, texts=sources, flags="c-format")
    assert (first.count("%s"), first.count("%d"), "Nachrichten" in first) == (1, 1, True)
    assert (second.count("%s"), "Siebträger" in second) == (1, True)


def test_tmserver_gives_real_scores(weblate):
    assert weblate("translate", "tmserver", text="Descale the machine every 2 months.") == [
        ["Entkalke die Maschine alle 3 Monate.", 86]
    ]
    assert weblate("translate", "tmserver", text="Copy and/or move 100% of it?") == [
        ["Alles kopieren/verschieben?", 100]
    ]


def test_glossaries_are_made_replaced_and_deleted(weblate):
    def translated(glossary, key=ALL):
        unit = {"text": "The house is old.", "glossary": glossary}
        return weblate("translate", "modernmt", key=key, **unit)[0][0]

    assert "Hütte" in translated("house\tHütte\nyes, please\tja, bitte")
    (first,) = weblate("glossaries", "modernmt").values()
    assert "Villa" in translated("house\tVilla")
    (second,) = weblate("glossaries", "modernmt").values()
    assert first != second
    assert weblate("glossaries", "modernmt", "acme") == {}
    weblate("delete_oldest_glossary", "modernmt")
    assert weblate("glossaries", "modernmt") == {}
    with pytest.raises(WeblateError, match="may only read"):
        translated("house\tHütte", READ)


def test_a_context_vector_selects_a_memory(weblate, server):
    def post(path, **given):
        return server.http.post(path, json=given, headers={"MMT-ApiKey": ALL}).json()["data"]

    id = post("/memories", name="Legal")["id"]
    post(f"/memories/{id}/content", source="en", target="de", sentence="Act", translation="Erlass")
    assert texts(weblate("translate", "modernmt", vector=f"{id}:0.5", text="Act")) == ["Erlass"]
