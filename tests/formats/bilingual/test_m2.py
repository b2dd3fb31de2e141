import pytest

from omoide import Memory, OmoideError
from omoide.core.entries import Skipped
from omoide.formats.pairs import read_pairs


def edit(start, end, correction, annotator=0, kind="R:OTHER"):
    return f"A {start} {end}|||{kind}|||{correction}|||REQUIRED|||-NONE-|||{annotator}"


LINES = [
    "S He do n't go to the school .",
    edit(5, 6, ""),
    edit(1, 2, "does||did"),
    edit(5, 6, "-NONE-||a", 1),
    "",
    "S Fine , thanks .",
    edit(-1, -1, "-NONE-", kind="noop"),
    "",
    "S Nobody marked this",
    "S I have cat",
    edit(2, 2, "a"),
    edit(2, 2, "big"),
    edit(0, 1, "I", 1, "UNK"),
    edit(0, 2, "x", 2),
    edit(1, 3, "y", 2),
]
EXPECTED = [
    ("He don't go to the school.", "He don't go to school."),
    ("He don't go to the school.", "He doesn't go to school."),
    ("Fine, thanks.", "Fine, thanks."),
    ("Nobody marked this", "Nobody marked this"),
    "overlapping edits",
    "uncorrected",
    ("I have cat", "I have a big cat"),
]


@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), (" \r\n\r\n", "utf-16")])
def test_each_annotator_makes_a_pair(tmp_path, ending, encoding):
    (path := tmp_path / "a.M2").write_bytes(ending.join(LINES).encode(encoding))
    units = read_pairs(path, None)
    assert [u.reason if isinstance(u, Skipped) else (u.source, u.target) for u in units] == EXPECTED


def test_both_sides_have_one_language_and_the_first_annotator_wins(tmp_path, memory_of):
    (path := tmp_path / "a.m2").write_text("\n".join(LINES))
    memory = Memory.open(path)
    assert memory.languages == ("en", "en")
    assert memory.lookup(EXPECTED[0][0]).target == EXPECTED[1][1]
    assert Memory.open(path, languages=("de", None)).languages == ("de", "de")
    with pytest.raises(OmoideError, match="within one language"):
        memory_of({"a": "b"}).add_file(path)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([edit(0, 1, "x")], "Line 1"),
        (["S a b", edit(0, 1, "x")[:20]], "Line 2"),
        (["S a b", "and its end"], "Line 2"),
        (["S a b", edit(1, 3, "x")], "line 2 .* outside its sentence"),
        ([], "is empty"),
    ],
)
def test_damage_is_named(tmp_path, lines, cause):
    (path := tmp_path / "a.m2").write_text("\n".join(lines))
    with pytest.raises(OmoideError, match=cause):
        list(read_pairs(path, None))
