import pytest
from hypothesis import given
from hypothesis import strategies as st

from omoide.core.entries import Entry
from omoide.text import masking as placeholders
from omoide.text.checks import Attempt, check, restore
from omoide.text.masking import has_words, mask, mask_pair
from omoide.text.sentences import halve, split_at_stops, split_lines, split_sentences
from omoide.text.traced import Traced

BITS = [
    "word",
    " ",
    "5",
    "%s",
    "%1",
    "%",
    "{}",
    "{n}",
    "{",
    "<b>",
    "</b>",
    "<",
    "😀",
    "²",
    "Ö",
    ".",
]
BITS += ["&amp;", "\\", "\n", "http://a.example/b", "a@b.example", "`x`", "%L1", "%.2f", "[X1X]"]
TEXTS = st.lists(st.sampled_from(BITS), max_size=10).map("".join)


def writes(character):
    return character.isascii() and character not in "{}<\\`"


def checked(source, output, **changes):
    fields = {
        "unknown": [],
        "guessed": [],
        "source_tokens": 5,
        "output_tokens": 5,
        "ran_out": False,
    }
    result = check(Attempt(mask(source, writes), output=Traced.of(output), **fields | changes))
    return result.output.text, [fault.kind for fault in result.faults]


@pytest.mark.parametrize(
    ("text", "masked", "asides"),
    [
        ("Open %s, 20% off", "Open %s, 20% off", []),
        ("%2$s of %(name)s in %-8.2f", "%1 of %2 in %3", ["%2$s", "%(name)s", "%-8.2f"]),
        ("Use {} or {{ a.b }}.", "Use %1 or %2.", ["{}", "{{ a.b }}"]),
        ('See <a href="x. Y">it</a><br/>', "See %1 it %2", ['<a href="x. Y">', "</a><br/>"]),
        ("See https://a.example/b?c=1.", "See %1.", ["https://a.example/b?c=1"]),
        ("Fun 👩‍👩‍👧 in 5 m²", "Fun %1 in 5 m %2", ["👩‍👩‍👧", "²"]),
        ("a < b, but a > c & d", "a %1 b, but a > c & d", ["<"]),
        ("use %<new%> on Öl", "use %<new%> on Öl", []),
        ("in C:\\Tools\\a.ini.", "in %1.", ["C:\\Tools\\a.ini"]),
    ],
)
def test_what_is_set_aside(text, masked, asides):
    result = mask(text, writes)
    assert (result.text, [aside.text for aside in result.asides]) == (masked, asides)


@given(TEXTS.map(str.strip), st.booleans())
def test_a_faithful_copy_restores_the_text(text, unwritable_words):
    masked = mask(text, writes, unwritable_words)
    restored = restore(masked, Traced.of(masked.text))
    assert (restored.output.text, restored.faults) == (text, ())


@given(TEXTS, st.lists(st.sampled_from(["Wort", "%1", "%2", "%9"]), max_size=5).map(" ".join))
def test_whatever_the_model_writes_each_aside_comes_back(text, output):
    masked = mask(text, writes)
    restored = restore(masked, Traced.of(output)).output.text
    for aside in masked.asides:
        assert restored.count(aside.text) >= [each.text for each in masked.asides].count(aside.text)
    assert restored.count("Wort") == output.count("Wort")
    assert "%9" not in restored


@given(TEXTS)
def test_the_shortcut_misses_no_placeholder(text):
    everything = [match.span() for match in placeholders._PLACEHOLDER.finditer(text)]
    assert placeholders.placeholder_spans(text) == everything


def test_an_entrys_target_uses_its_sources_stand_ins():
    pair = "Move {a} to {b} or {a}", "Nach {b}: {a}, {a}, {c}"
    assert mask_pair(*pair, writes) == ("Move %1 to %2 or %3", "Nach %2: %1, %3, {c}")


def test_directives_and_stand_ins_are_no_words():
    assert [has_words(text) for text in ("%s: %lu (%1) 42", "%s km")] == [False, True]


@pytest.mark.parametrize(
    ("source", "output", "text", "kinds"),
    [
        ("Move {a} to {b}", "Nach %2: %1", "Nach {b}: {a}", []),
        (
            "Click <b>Save</b> now",
            "Jetzt %1 Sichern %2 klicken",
            "Jetzt <b>Sichern</b> klicken",
            [],
        ),
        ("Well done 🎉", "Gut gemacht", "Gut gemacht 🎉", ["placeholder"]),
        ("Hello {a}", "Hallo %1 %1 %2", "Hallo {a}", ["placeholder"] * 2),
        ("%d of %s", "%s von %s", "%s von %s", ["placeholder"] * 2),
        ("Wait…", "Warten...", "Warten…", []),
        ("1,000 or 2.5 on 3 May", "1 000 oder 2,5 am 03. Mai", "1 000 oder 2,5 am 03. Mai", []),
        ("47 files", "12 Dateien", "12 Dateien", ["number"]),
        ("very good", "sehr gut gut gut gut gut.", "sehr gut.", ["loop"]),
        ("ha ha ha ha ha", "ha ha ha ha ha", "ha ha ha ha ha", []),
        ("one million", "1000000000000 ------------", "1000000000000 ------------", []),
        ("text", "", "", ["dropped"]),
    ],
)
def test_checks(source, output, text, kinds):
    assert checked(source, output) == (text, kinds)


@pytest.mark.parametrize(
    ("changes", "kind"),
    [
        ({"source_tokens": 30}, "dropped"),
        ({"ran_out": True}, "loop"),
        ({"unknown": ["東京"]}, "character"),
        ({"guessed": ["Öl"]}, "guess"),
    ],
)
def test_checks_of_the_decoding(changes, kind):
    assert checked("text", "Text", **changes) == ("Text", [kind])


@given(TEXTS)
def test_parts_rejoin_exactly(text):
    for parts in (
        split_lines(text),
        split_sentences(text, "en"),
        split_at_stops(text),
        halve(text),
    ):
        assert "".join(parts) == text


def test_where_text_is_cut():
    assert split_lines("a\r\n\nb\tc  d    e") == ["a\r\n\n", "b\t", "c  d    ", "e"]
    text = "Dr. Ito left.  Run <code>a. B</code> now."
    assert split_sentences(text, "en-GB") == ["Dr. Ito left.  ", "Run <code>a. B</code> now."]
    assert halve("one two, three four five six") == ["one two, ", "three four five six"]


def test_a_word_goes_whole_to_the_entry_that_gave_most_of_it():
    first, second = (Entry(n, "", "", None, None, None, None, "m") for n in (1, 2))
    pieces = [
        ("Ab", None),
        ("t", first),
        ("ropf", second),
        (" leer", second),
        (" ist", None),
        (".", first),
    ]
    traced = Traced.join(Traced.of(*piece) for piece in pieces).by_words()
    spans = [(traced.text[span.start : span.end], span.entry) for span in traced.spans()]
    assert spans == [("Abtropf leer", 2), (" ist", None), (".", 1)]
