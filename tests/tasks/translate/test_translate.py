"""The whole path, on t5-small with the shipped gate."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from omoide import Memory, OmoideError, Translator
from omoide.decoding.batch import Batch

EXAMPLES = Path(__file__).parents[3] / "examples"
EN_DE = ("en", "de")
SENTENCES = [
    *(EXAMPLES / "espresso.txt").read_text().splitlines(),
    "The weather in Paris was lovely.",
    "Open the water tank and wait until the indicator light turns red.",
    "Replace the steam wand after {n} years.",
]


@pytest.fixture(scope="module")
def plain():
    return Translator(languages=EN_DE)


@pytest.fixture(scope="module")
def espresso():
    return Translator(EXAMPLES / "espresso.tmx")


def sources_of_words(result):
    return {result.text[span.start : span.end].strip(): span.entry for span in result.spans}


def test_an_exact_match_needs_no_model(memory_of):
    memory = memory_of({"Total: ": "Summe:\u00a0", "One. Two.": "Eins, zwei.", "Go.": "Los!"})
    translator = Translator(memory, model="no model is named this")
    results = translator.translate_many(
        ["Total: ", " One. Two.\n", "Go. Go.\n\nOne. Two.", "", " "]
    )
    assert [r.text for r in results] == [
        "Summe:\u00a0",
        " Eins, zwei.\n",
        "Los! Los!\n\nEins, zwei.",
        "",
        " ",
    ]
    assert [(s.start, s.end, s.entry) for s in results[1].spans] == [
        (0, 1, None),
        (1, 12, 2),
        (12, 13, None),
    ]
    assert (results[1].match.id, results[1].match.score, results[3].match) == (2, 1, None)


def test_an_entry_for_another_context_yields_to_a_later_memory(memory_of):
    first, second = memory_of(name="first"), memory_of(name="second")
    first.add("Order", "Bestellen", context="verb")
    second.add("Order", "Reihenfolge", context="noun")
    results = Translator([first, second]).translate_many(["Order"] * 2, ["noun", "other"])
    assert [result.text for result in results] == ["Reihenfolge", "Bestellen"]


def test_context_chooses_among_exact_matches(memory_of):
    memory = memory_of()
    memory.add("Order", "Bestellen", context="verb")
    memory.add("Order", "Reihenfolge", context="noun")
    results = Translator(memory).translate_many(["Order"] * 2, ["verb", None])
    assert [result.text for result in results] == ["Bestellen", "Reihenfolge"]


@pytest.mark.parametrize(
    ("pair", "text", "term", "old", "new"),
    [
        (
            ("The red toolbar is hidden.", "Die rote Gerätezeile ist verborgen."),
            "The green toolbar is hidden.",
            "Gerätezeile",
            "rote",
            "grüne",
        ),
        (
            ("The archive holds 3 folders.", "Die Ablage umfasst 3 Mappen."),
            "The archive holds 25 folders.",
            "Mappen",
            "3",
            "25",
        ),
    ],
)
def test_one_pair_lends_its_terms_until_it_is_removed(memory_of, plain, pair, text, term, old, new):
    memory = memory_of()
    translator = Translator(memory, languages=EN_DE)
    before = translator.translate(text)
    assert before.text == plain.translate(text).text
    assert term not in before.text

    entry = Memory.open(memory.path).add(*pair)
    assert translator.translate(pair[0]).text == pair[1]
    after = translator.translate(text)
    assert (term in after.text, new in after.text, old in after.text) == (True, True, False)
    givers = sources_of_words(after)
    assert [giver for words, giver in givers.items() if term in words] == [entry.id]
    assert [giver for words, giver in givers.items() if new in words] == [None]
    assert (after.match.id, after.entries) == (entry.id, (entry,))

    memory.remove(entry.id)
    assert translator.translate(text) == before


def test_a_correction_replaces_the_term_in_similar_sentences(memory_of):
    memory = memory_of({"The red toolbar is hidden.": "Die rote Gerätezeile ist verborgen."})
    translator = Translator(memory)
    memory.add("The red toolbar is hidden.", "Die rote Knopfleiste ist verborgen.")
    assert "Knopfleiste" in translator.translate("The green toolbar is hidden.").text


def test_the_first_memory_has_priority(memory_of):
    a = memory_of(
        {"The red toolbar is hidden.": "Die rote Gerätezeile ist verborgen.", "Hi": "A"}, "a"
    )
    b = memory_of(
        {"The blue toolbar is hidden.": "Die blaue Knopfleiste ist verborgen.", "Hi": "B"}, "b"
    )
    for stack, term, greeting in (([a, b], "Gerätezeile", "A"), ([b, a], "Knopfleiste", "B")):
        translator = Translator(stack)
        similar = translator.translate("The green toolbar is hidden.")
        assert (term in similar.text, translator.translate("Hi").text) == (True, greeting)
        assert similar.entries[0].memory == str(stack[0].path)


def test_unrelated_text_is_left_to_the_model(espresso, plain):
    text = "My sister lives in Paris with her two children."
    assert espresso.translate(text).text == plain.translate(text).text


def test_the_memory_writes_a_character_that_the_tokenizer_lacks(memory_of):
    memory = memory_of({"Open the red window": "Das rote Fenster öffnen …"})
    assert Translator(memory).translate("Open the green window").text.endswith(" …")


@pytest.mark.parametrize("beam", [1, 3])
def test_batches_change_nothing(beam):
    translator = Translator(EXAMPLES / "espresso.tmx", beam=beam)
    together = translator.translate_many(iter(SENTENCES))
    assert together == [translator.translate(text) for text in SENTENCES]
    assert "Abtropfschale" in together[0].text
    for result in together:
        ends = [span.end for span in result.spans]
        assert ([span.start for span in result.spans], ends[-1]) == (
            [0, *ends[:-1]],
            len(result.text),
        )


def test_drafts_save_steps_and_change_nothing(espresso, monkeypatch):
    steps, advance = [], Batch.decode_step
    monkeypatch.setattr(Batch, "decode_step", lambda *given: steps.append(1) or advance(*given))
    drafted = [espresso.translate(text) for text in SENTENCES]
    with_drafts, careful = len(steps), Translator(espresso.memories, drafts=False)
    assert [careful.translate(text) for text in SENTENCES] == drafted
    assert with_drafts < 0.7 * (len(steps) - with_drafts)


@pytest.mark.parametrize("engine", ["onnx", "torch"])
def test_threads_may_share_a_translator(engine):
    translator = Translator(EXAMPLES / "espresso.tmx", engine=engine)
    expected = [translator.translate(text).text for text in SENTENCES[:3]]
    with ThreadPoolExecutor(3) as pool:
        assert [result.text for result in pool.map(translator.translate, SENTENCES[:3])] == expected
    assert "Abtropfschale" in expected[0]


@pytest.mark.parametrize("translator", ["plain", "espresso"])
@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("I love this 😀 so much 🎉", ["😀", "🎉", "liebe"]),
        ("Mr Özil presses the Ö key.", ["Özil", "Ö", "Herr"]),
        ("Use {} for an empty set, and {name} for a user.", ["{}", "{name}", "für"]),
        ("The sign says 東京 in red…", ["東京", "…"]),
        ("Open the lid.", ["ffne", "Ö"]),
        (
            "  Good morning.\n\n\tThe end </s> is <pad> near.\r\n",
            ["  Guten", ".\n\n\t", "</s>", "<pad>", "\r\n"],
        ),
    ],
)
def test_nothing_is_lost(request, translator, text, kept):
    result = request.getfixturevalue(translator).translate(text)
    assert [each for each in kept if each not in result.text] == []


@pytest.mark.parametrize("text", ["", " \n", "😀", "{}", "%s: %d/%d", "12:30", "こんにちは", "Ö"])
def test_text_with_nothing_to_translate_comes_back(plain, text):
    assert plain.translate(text).text == text


@pytest.mark.parametrize("joint", [". ", ", "])
def test_a_long_paragraph_loses_no_part(plain, joint):
    numbers = range(101, 141)
    result = plain.translate(joint.join(f"Room {n} has a window and a small desk" for n in numbers))
    assert [word for word in result.text.split() if word.isdigit()] == [str(n) for n in numbers]
    assert result.text.count("Fenster") == len(numbers)


def test_fuzzy_offers_the_closest_target(espresso):
    translator = Translator(espresso.memories, method="fuzzy", model="no model is named this")
    close, unrelated = translator.translate_many(["Descale the machine every 2 months.", "Bonjour"])
    assert (close.text, close.match.score) == ("Entkalke die Maschine alle 3 Monate.", 0.8571)
    assert (unrelated.text, unrelated.match, len(unrelated.warnings)) == ("Bonjour", None, 1)


def test_raw_takes_no_exact_match_and_refuses_what_the_model_cannot_read(memory_of):
    translator = Translator(memory_of({"Good morning": "Moin"}), method="knn-mt", raw=True)
    assert translator.translate(" Good morning").text[0] != " "
    with pytest.raises(OmoideError, match="at most"):
        translator.translate("word " * 600)


def test_memories_of_other_languages_are_refused(memory_of):
    french = memory_of(name="french")
    french.add("a", "b", languages=("en", "fr"))
    with pytest.raises(OmoideError, match="en→fr, not en→de"):
        Translator([memory_of({"a": "b"}), french])


@pytest.mark.parametrize(
    "text", [None, "\ud800", "a" * 1_000_001], ids=["none", "surrogate", "huge"]
)
def test_what_is_no_text_is_refused(plain, text):
    with pytest.raises(OmoideError):
        plain.translate(text)
