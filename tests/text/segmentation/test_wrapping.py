import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from omoide.text.segmentation.wrapping import rewrap, unwrap, wrapped_spans
from omoide.text.traced import Traced

PROSE = (
    "The program reads every file in the folder and writes a short report to standard output. "
    "If GNU tar cannot read 3 of the files, it warns the user in London and goes on with the next "
    "one. Reports are kept for thirty days, unless %s deletes them before that time."
)


def paragraphs(text):
    return [unwrap(text[start:end]) for start, end in wrapped_spans(text)]


@pytest.mark.parametrize("width", range(72, 81))
def test_a_filled_paragraph_is_found_and_keeps_its_margin(width):
    wrapped = textwrap.fill(PROSE, width)
    assert paragraphs(f"Title\n\n{wrapped}\n\n{wrapped}\n") == [PROSE, PROSE]
    longer = PROSE.replace("e ", "ee ") * 2
    output = rewrap(Traced.of(longer), wrapped).text
    assert width - 12 < max(map(len, output.splitlines())) <= width
    assert output.split() == longer.split()


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (
            "Your order goes\n      to the place you\n      chose.",
            "Your order goes to the place you chose.",
        ),
        ('Your basket has <x id="N"/>\n        items', 'Your basket has <x id="N"/> items'),
        (
            "Parts:\n- a lid\n- a cup that belongs to\n  the lid\n- a spoon",
            "a cup that belongs to the lid",
        ),
        (
            "  -a   show the names of\n       all files\n  -b   be brief",
            "show the names of all files",
        ),
        ("Type it on the command-\nline first.", "Type it on the command-line first."),
        ("Do not\ntouch the steam wand.", "Do not touch the steam wand."),
        ("Never\ntouch the\nwand.", "Never touch the wand."),
        ("Never touch\nthe wand. It is hot", "Never touch the wand. It is hot"),
    ],
)
def test_a_sentence_that_runs_on_is_joined(text, found):
    assert paragraphs(text) == [found]


@pytest.mark.parametrize(
    "text",
    [
        "Options\nshow this help",
        "Dear Aiko,\nthank you for the letter.",
        "Shopping list\napples\npears.",
        "Aiko Tanaka\n12 High Street\nLondon",
        "Could not connect to the server at the address %s\nPlease try again later.",
        "could not open the configuration file\nplease try again later",
        "  -a, --all     show all of the entries\n  -b, --brief   show only the names.",
        "-F, -f, --form-feed\n        use form feeds between pages",
        "| name of the file | size in bytes |\n| notes | twelve |",
        "1. open the lid of the machine and fill the tank with fresh water\n2. close the lid.",
        "Name: the name that the other users will see in their lists of people\nmail: an address.",
        "The first line is here<br>\nand the second is here.",
        "The file was saved.\nThe window was closed.",
    ],
)
def test_separate_lines_stay_apart(text):
    assert paragraphs(text) == []


def test_a_narrow_paragraph_keeps_its_number_of_lines():
    source = "The server could not be reached because the\r\n  cable is loose."
    output = rewrap(Traced.of("Der Server ist nicht erreichbar, weil das Kabel lose ist."), source)
    assert output.text == "Der Server ist nicht erreichbar, weil das\r\n  Kabel lose ist."
    assert rewrap(Traced.of("接続できません。"), source).text == "接続できません。"


BITS = [
    "One two three",
    " the",
    " a",
    "\n",
    "\n    ",
    ".",
    ",",
    "   ",
    "- ",
    "%s",
    "<b>",
    "`",
    "<br>",
]
TEXTS = st.lists(st.sampled_from(BITS), max_size=16).map("".join)


@given(TEXTS, TEXTS)
def test_wrapping_moves_only_whitespace(text, output):
    for start, end in wrapped_spans(text):
        assert "".join(unwrap(text[start:end]).split()) == "".join(text[start:end].split())
        assert rewrap(Traced.of(output), text[start:end]).text.split() == output.split()
