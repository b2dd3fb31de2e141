import pytest

from omoide.text import casing
from omoide.text.traced import Traced
from omoide.text.truecasing import Truecaser

VOCABULARY = {
    "open",
    "the",
    "file",
    "name",
    "cancel",
    "all",
    "as",
    "us",
    "US",
    "London",
    "HTML",
    "att",
}


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        (
            "Größe von %s: {name} &amp; <b>µm</b>\\n",
            "de",
            "GRÖSSE VON %s: {name} &amp; <b>µM</b>\\n",
        ),
        ("siehe https://example.org/a", "de", "SIEHE https://example.org/a"),
        ("iptal ılık", "tr-TR", "İPTAL ILIK"),
        ("Άκυρο προϊόν", "el", "ΑΚΥΡΟ ΠΡΟΪΟΝ"),
        ("nimm --help", "de", "NIMM --help"),
    ],
)
def test_capitals_follow_the_language_and_spare_code(text, language, expected):
    output = casing.in_capitals(Traced.of(text), language, "USE --help")
    assert output.text == expected and len(output.origins) == len(expected)


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("OPEN ALL (2x)", "Alle öffnen (2x)", "ALLE ÖFFNEN (2x)"),
        ("OPEN ALL 24h", "Alle 24 h öffnen", "ALLE 24 h ÖFFNEN"),
        ("OPEN ALL 24h", "Alle 24 Stunden", "ALLE 24 STUNDEN"),
        ("OPEN AS 5 mL/s", "Als 5 ml/s", "ALS 5 mL/s"),
        ("OPEN AS %d min", "Als %d min", "ALS %d min"),
        ("OPEN 5 mW AS 5 MW", "5 mW als 5 MW", "5 mW ALS 5 MW"),
    ],
)
def test_units_keep_their_spelling_among_capitals(source, output, expected):
    assert casing.is_in_capitals(source)
    assert Truecaser(source, [], "en").truecased(VOCABULARY.__contains__).startswith("Open ")
    assert casing.in_capitals(Traced.of(output), "de", source).text == expected


@pytest.mark.parametrize("text", ["USB 3 port", "URL bar", "5 mL/s", "50 kHz"])
def test_a_word_is_no_unit_and_a_unit_is_no_capitals(text):
    assert not casing.is_in_capitals(text)


def test_what_counts_as_capitals():
    assert all(map(casing.is_in_capitals, ["OPEN %s", "<b>GO</b>", "USE --help", "STRAßE"]))
    assert not any(
        map(casing.is_in_capitals, ["A", "Open PDF", "%s", "{NAME}", "-f=FILE", "PDFを開く"])
    )


@pytest.mark.parametrize(
    "expected",
    [
        "Open the HTML file as XCF. Open LC_ALL, FILE_NAME, UTF-8",
        "Open the portafilter %s London",
        "Ca_ncel",
        "_Cancel",
        "Ca&ncel",
        "AT&T",
        "US",
        "LC_ALL",
        "FILE_NAME",
    ],
)
def test_truecasing_by_the_vocabulary(expected):
    text = casing.in_capitals(Traced.of(expected), "en").text
    assert Truecaser(text, [], "en").truecased(VOCABULARY.__contains__) == expected


def test_truecasing_by_the_memory(memory_of):
    entries = list(
        memory_of(
            {
                "Use SELECT ALL in PostgreSQL": "SELECT ALL in PostgreSQL verwenden",
                "Close all tabs": "Alle Reiter schließen",
                "read FILE": "DATEI lesen",
            }
        )
    )
    for expected in ["Close all file tabs in PostgreSQL", "Use SELECT ALL"]:
        assert Truecaser(expected.upper(), entries, "en").truecased(lambda _: False) == expected
    assert Truecaser("SELECT", entries, "en").is_kept()
    assert not Truecaser("FILE", entries, "en").is_kept()
