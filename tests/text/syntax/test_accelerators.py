import pytest

from omoide.text.syntax.accelerators import find_accelerator, insertion

WORDS = {"document", "username", "user", "name"}


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("&File", "File"),
        ("E&xit", "Exit"),
        ("Search & &Replace && go", "Search & Replace && go"),
        ("Sa_ve as", "Save as"),
        ("Close docu_ment", "Close document"),
        ("Auto-~save %s", "Auto-save %s"),
        ("開く(&O)", "開く"),
    ],
)
def test_an_accelerator_is_removed(text, label):
    assert find_accelerator(text, WORDS.__contains__).removed(text) == label


@pytest.mark.parametrize(
    "text",
    ["A & B", "R&D", "&amp;", "a && b", "pg_wal", "user_name", "_a_", "__init", "~/a", "~5 km",
     "_WIN32", "&One or &two", "_exit()", "a.example/?a=1&b=2", "{a_b}"],
)  # fmt: skip
def test_what_is_no_accelerator(text):
    assert find_accelerator(text, WORDS.__contains__) is None


@pytest.mark.parametrize(
    ("output", "examples", "marked"),
    [
        ("Entwurf speichern", [], "Entwurf &speichern"),
        ("Entwurf speichern", ["Ent&wurf"], "Ent&wurf speichern"),
        ("%s Öl ablegen", [], "%s Öl &ablegen"),
        ("保存…", [], "保存(&S)…"),
    ],
)
def test_where_it_goes_back(output, examples, marked):
    place, text = insertion(output, find_accelerator("&Save"), examples)
    assert output[:place] + text + output[place:] == marked
