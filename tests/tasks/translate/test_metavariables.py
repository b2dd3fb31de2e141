"""Words such as `<file>` are translated where the memory translates them."""

import pytest

from omoide import Translator
from omoide.methods.translation.backend import Generated
from omoide.text.checks.faults import Attempt
from omoide.text.checks.masking import mask_pair
from omoide.text.syntax.metavariables import counterparts
from omoide.text.syntax.validity import mismatches
from omoide.text.traced import Traced

TRANSLATING = {
    "Read <file> first": "Zuerst <Datei> lesen",
    "Limit the depth to <number>": "Tiefe auf <Zahl> begrenzen",
    "Keep at most <number> old copies": "Höchstens <Anzahl> alte Kopien behalten",
    "Press <enter> to go on": "Weiter mit <enter>",
    "Mount <source>": "<Quelle> einhängen",
}


class Copying:
    """Copies its input, but for one word."""

    writes_text = uses_memory = True
    languages = "en", "de"

    def __init__(self):
        self.asked = []

    def generate(self, segments, effort):
        texts = [each.masked.text for each in segments]
        self.asked += texts
        outputs = (Traced.of(text.replace("folder", "ordner")) for text in texts)
        return [[Generated(Attempt(s.masked, o))] for s, o in zip(segments, outputs, strict=True)]

    def can_write(self, text):
        return True

    def fits(self, masked, most_tokens):
        return True

    def index(self):
        return 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-o <file>\tWrite to <file>", "-o <Datei>\tWrite to <Datei>"),
        ("Limit the width to <number>", "Limit the width to <Zahl>"),
        ("Keep at most <number> logs", "Keep at most <Anzahl> logs"),
        ("Hit <enter> or <Esc><br>in <source>", "Hit <enter> or <Esc><br>in <Quelle>"),
        ("Read <folder> or <segname> or <n>", "Read <Ordner> or <segname> or <n>"),
        ("Type `cat <file>` in a <file>real tag</file>",) * 2,
    ],
)
def test_they_are_worded_as_the_closest_entry_words_them(memory_of, text, expected):
    result = Translator(memory_of(TRANSLATING), method=Copying()).translate(text)
    assert result.text == expected
    assert set(result.warnings) <= {"The translation is probably wrong."}  # It is still English.


def test_they_stay_where_the_memory_keeps_them_until_it_changes(memory_of):
    memory = memory_of({"Read <file> first": "Zuerst <file> lesen"})
    translator = Translator(memory, method=Copying())
    assert translator.translate("Put <file> in <folder>").text == "Put <file> in <folder>"
    entry = memory.add("Open <folder>", "<Verzeichnis> öffnen")
    result = translator.translate("Put <file> in <folder>")
    assert result.text == "Put <file> in <Verzeichnis>"
    assert [result.text[s.start : s.end] for s in result.spans if s.entry == entry.id] == [
        "Verzeichnis"
    ]


def test_a_synopsis_does_not_reach_the_backend(memory_of):
    translator = Translator(memory_of(TRANSLATING), method=(backend := Copying()))
    assert translator.translate("-o, --out=<file> [<number>]").text.startswith(
        "-o, --out=<Datei> ["
    )
    assert backend.asked == []


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("<old>=<new>", "<alt>=<neuer Name>", {"<old>": "<alt>", "<new>": "<neuer Name>"}),
        ("<file> <n>", "<n> <Datei>", {"<file>": "<Datei>", "<n>": "<n>"}),
        ("<from> <to>", "nur <eins>", {}),
        ("Use <bold>", "Nimm <b>", {}),
    ],
)
def test_counterparts_are_paired_only_where_that_is_clear(source, target, expected):
    assert counterparts(source, target) == expected


def test_an_entry_masks_a_metavariable_and_its_translation_alike():
    pair = mask_pair("Pass <arg> to %s", "An %s <das Argument> geben", lambda _: True)
    assert pair == ("Pass %1 to %2", "An %2 %1 geben")


def test_the_checks_allow_a_translated_one_but_miss_no_tag():
    assert mismatches("Copy <source> to <input>", "<Quelle> nach <Eingabe> kopieren") == []
    assert mismatches("One<br>two", "Eins<Umbruch>zwei")
    assert mismatches('See <img src="a">', "Siehe <Bild>")
