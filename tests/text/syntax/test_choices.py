import pytest

from omoide.text.syntax.definitions.icu import read_choice
from omoide.text.syntax.icu_branches import variants


@pytest.mark.parametrize(
    ("first", "language", "expected"),
    [
        ("one", "de", {"one": None, "other": None}),
        ("=1", "de", {"=1": None, "other": None}),
        ("=1", "fr", {"=1": None, "many": None, "other": None}),
        ("=1", "ru", {"=1": None, "one": 21, "few": 3, "many": 5, "other": None}),
        ("one", "ro", {"one": 1, "few": 3, "other": 20}),
    ],
)
def test_the_branches_and_sample_counts_of_a_language(first, language, expected):
    choice = read_choice(f"{{n, plural, {first} {{a file}} other {{# files}}}}")
    assert {each.branch.selector: each.count for each in variants(choice, language)} == expected
