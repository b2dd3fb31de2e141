"""Other people's clients, as they are. Each is told to use our server instead of a public one."""

import gzip
import io

import pytest
from deep_translator import LibreTranslator
from libretranslate_aio import BadRequestError, LibreTranslate
from libretranslatepy import LibreTranslateAPI
from modernmt import ModernMT, ModernMTException

KNOWN = "Descale the machine every 3 months."
ITS_GERMAN = "Entkalke die Maschine alle 3 Monate."
TMX = b"""<tmx version="1.4"><header srclang="en"/><body><tu>
<tuv xml:lang="en"><seg>Jug</seg></tuv><tuv xml:lang="de"><seg>Kanne</seg></tuv>
</tu></body></tmx>"""


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.setenv(name, "*")


@pytest.fixture
def libre(server):
    with LibreTranslate(server.url) as client:
        yield client


@pytest.fixture
def mmt(server):
    client = ModernMT("any key")
    assert client._ModernMT__base_url  # If it were renamed, the next line would do nothing.
    client._ModernMT__base_url = server.url
    return client


def test_libretranslatepy(server):
    client = LibreTranslateAPI(server.url, api_key="any key")
    assert client.translate(KNOWN, "en", "de") == ITS_GERMAN
    assert client.detect("Die Maschine ist kaputt.")[0]["language"] == "de"
    assert {"en", "de", "fr"} <= {each["code"] for each in client.languages()}


def test_deep_translator(server):
    def client(base):
        return LibreTranslator("en", "de", api_key="any key", custom_url=f"{server.url}{base}")

    assert client("/").translate(KNOWN) == ITS_GERMAN
    texts = ["Open the vault", "Close"]
    assert client("/acme/").translate_batch(texts) == ["Tresor öffnen", "Zumachen"]


def test_libretranslate_aio_translates(libre):
    assert libre.translate(KNOWN, "en", "de").translated_text == ITS_GERMAN
    batch = libre.translate([KNOWN, "The weather is nice today."], "auto", "de", alternatives=1)
    assert batch.translated_text[0] == ITS_GERMAN
    assert [each.language for each in batch.detected_language] == ["en", "en"]
    assert len(batch.alternatives[1]) == 1
    page = libre.translate(f"<p>{KNOWN}</p>", "en", "de", format="html")
    assert page.translated_text == f"<p>{ITS_GERMAN}</p>"
    with pytest.raises(BadRequestError, match="not served"):
        libre.translate(KNOWN, "en", "ko")


def test_libretranslate_aio_suggests_and_sends_a_file(libre, http, tmp_path):
    assert libre.suggest("Tamp it.", "Fest andrücken.", "en", "de")
    (tmp_path / "steps.txt").write_text("Tamp it.\n")
    url = libre.translate_file(tmp_path / "steps.txt", "en", "de").translated_file_url
    assert url.startswith(libre.base_url)
    assert http.get(url).content.decode() == "Fest andrücken.\n"


def test_libretranslate_aio_asks_about_the_server(libre):
    assert libre.health()
    assert libre.detect("La machine est en panne.")[0].language == "fr"
    assert "fr" in next(each.targets for each in libre.languages() if each.code == "en")
    settings = libre.frontend_settings()
    assert (settings.suggestions, settings.key_required) == (True, False)
    assert {".txt", ".po"} <= {*settings.supported_files_format}


def test_modernmt_estimates_quality(mmt):
    assert mmt.qe("en", "de", KNOWN, ITS_GERMAN).score == 1
    right, wrong = mmt.qe("en", "de", [KNOWN] * 2, [ITS_GERMAN, "Es ist spät."])
    assert right.score > wrong.score


def test_modernmt_translates(mmt):
    assert {"en", "de", "fr"} <= {*mmt.list_supported_languages()}
    assert mmt.translate("en", "de", KNOWN).translation == ITS_GERMAN
    (result,) = mmt.translate(None, "de", [f"<p>{KNOWN}</p>"], options={"format": "text/html"})
    assert (result.translation, result.detectedLanguage) == (f"<p>{ITS_GERMAN}</p>", "en")
    other = mmt.translate("en", "de", "It is late.", options={"alt_translations": 2})
    assert len({other.translation, *other.altTranslations}) == 3
    assert mmt.detect_language("Die Maschine ist kaputt.").detectedLanguage == "de"
    with pytest.raises(ModernMTException, match="not served"):
        mmt.translate("en", "ko", KNOWN)
    with pytest.raises(ModernMTException, match="Not Found"):
        mmt.get_context_vector("en", "de", KNOWN)


def test_modernmt_keeps_memories(mmt):
    def translated():
        return mmt.translate("en", "de", "Jug", hints=[id]).translation

    memories = mmt.memories
    id = memories.create("Kitchen", "Of the canteen").id
    memories.edit(id, name="Galley")
    assert (memories.get(id).name, memories.get(id).description) == ("Galley", "Of the canteen")
    job = memories.add(id, "en", "de", "Jug", "Krügerl", tuid="jug")
    assert (memories.get_import_status(job.id).progress, translated()) == (1, "Krügerl")
    memories.replace(id, "jug", "en", "de", "Jug", "Humpen")
    assert translated() == "Humpen"
    job = memories.import_tmx(id, io.BytesIO(gzip.compress(TMX)), "gzip")
    assert (memories.get_import_status(job.id).size, translated()) == (1, "Kanne")
    assert memories.delete(id).name == "Galley"
    assert id not in [each.id for each in memories.list()]
    with pytest.raises(ModernMTException) as refusal:
        translated()
    assert refusal.value.status == 404


def test_modernmt_keeps_glossaries(mmt):
    def translated():
        text = "The house has a garden."
        return mmt.translate("en", "de", text, options={"glossaries": [id]}).translation

    def house(term):
        return [{"term": "house", "language": "en"}, {"term": term, "language": "de"}]

    id = mmt.memories.create("Terms").id
    mmt.memories.import_glossary(id, io.BytesIO(b"en,de\ngarden,Park\n"), "unidirectional")
    mmt.memories.add_to_glossary(id, house("Schloss"), "unidirectional", "house")
    assert "Schloss" in translated()
    mmt.memories.replace_in_glossary(id, house("Hotel"), "unidirectional", "house")
    assert ("Hotel" in translated(), "Park" in translated()) == (True, True)
