"""Inline tags are taken out before translating, and placed by word alignment."""

import random
import re

import numpy as np
import pytest

from omoide import Translator
from omoide.methods.translation.backend import Generated
from omoide.search.alignment.attention import token_links
from omoide.search.alignment.projection import TokenLinks, project
from omoide.text.checks.faults import Attempt
from omoide.text.syntax.inline_tags import tagged, untagged
from omoide.text.syntax.validity import mismatches
from omoide.text.traced import Traced

WORD = re.compile(r"%\d+|\w+|\S")


def mirrored(source, target):
    """Link each word to the one that spells it backwards, and each mask token to itself."""
    ours, theirs = (list(WORD.finditer(text)) for text in (source, target))
    weights = [[float(b[0] in (a[0], a[0][::-1])) for b in theirs] for a in ours]
    owners = [np.full(len(text), -1) for text in (source, target)]
    for its, words in zip(owners, (ours, theirs), strict=True):
        for number, word in enumerate(words):
            its[word.start() : word.end()] = number
    return TokenLinks(np.array(weights), *owners)


class Mirror:
    """Writes the words in reverse order, each spelt backwards; or else the given answer."""

    writes_text = uses_memory = True
    languages = "en", "de"

    def __init__(self, aligner=mirrored, answer=None):
        self.aligner, self.answer, self.asked = aligner, answer, []

    def generate(self, segments, effort):
        self.asked += [each.masked.text for each in segments]
        return [
            [Generated(Attempt(s.masked, Traced.of(self._of(s.masked.text))))] for s in segments
        ]

    def _of(self, text):
        words = [word if "%" in word else word[::-1] for word in text.split()]
        return self.answer or " ".join(words if "%1 " in text and "%2" in text else words[::-1])

    def can_write(self, text):
        return True

    def fits(self, masked, most_tokens):
        return True

    def index(self):
        return 0


def translated(text, memory=None, **backend):
    return Translator(memory, method=Mirror(**backend), languages=("en", "de")).translate(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("open <b>the</b> red <i>box</i>", "<i>xob</i> der <b>eht</b> nepo"),
        (
            'see <a href="%s">our <0>new</0> shop</a> now',
            'won <a href="%s">pohs <0>wen</0> ruo</a> ees',
        ),
        (
            "read [the guide](http://a.b/c) **very** well",
            "llew **yrev** [ediug eht](http://a.b/c) daer",
        ),
        ("ask <b>{name}</b> for it", "ti rof <b>{name}</b> ksa"),
        ("<b><i>ask</i></b> for `code` <u>it</u>", "<u>ti</u> `code` rof <b><i>ksa</i></b>"),
        ("<p>one <b>two</b></p><p>six ten</p>", "<p><b>owt</b> eno</p><p>net xis</p>"),
    ],
)
def test_tags_follow_their_words(text, expected):
    result = translated(text)
    assert (result.text, result.warnings) == (expected, ())


@pytest.mark.parametrize(
    "text",
    [
        "the H<sub>2</sub>O tank",
        "one {{#many}}or more{{/many}} files",
        "a <table>wide</table> one",
        '<a href="%s">this</a> or <a href="%s">that</a>',
        "one <b>two <i>three</b> four</i>",
        "only <b>opened here",
        'an <i class="icon"></i> icon',
        "match *.txt and *.png, or 2*x*y",
    ],
)
def test_some_tags_are_never_taken_out(text):
    assert untagged(text) is None


def test_an_entry_keeps_its_wording_and_its_credit(memory_of):
    memory = memory_of({"stop now. open the box.": "pots won! xob eht nepo!"})
    translator = Translator(memory, method=(backend := Mirror()), fast=True)
    result = translator.translate("<i>stop now.</i> open the <b>box</b>.")
    assert (result.text, backend.asked) == ("<i>pots won!</i> <b>xob</b> eht nepo!", [])
    credited = [result.text[span.start : span.end] for span in result.spans if span.entry]
    assert "".join(credited) == "pots won! xob eht nepo!"


def test_an_entry_with_the_very_tags_comes_first_and_one_with_others_serves_too(memory_of):
    memory = memory_of({"open <b>box</b>": "<b>xob</b> bitte nepo", "open box": "xob nepo"})
    assert translated("open <b>box</b>", memory).text == "<b>xob</b> bitte nepo"
    memory = memory_of({"open <b>box</b>": "<b>xob</b> bitte nepo"}, "other")
    assert translated("<u>open</u> box", memory).text == "xob bitte <u>nepo</u>"


def test_tags_are_masked_where_a_close_entry_has_them_in_the_same_places(memory_of):
    memory = memory_of({"now open the <b>red</b> box": "die <b>rote</b> Kiste jetzt öffnen"})
    translator = Translator(memory, method=(backend := Mirror()), fast=True)
    translator.translate_many(["now open the <b>red</b> bag", "<b>now</b> open the red can"])
    assert backend.asked == ["now open the %1 red %2 bag", "now open the red can"]


@pytest.mark.parametrize("aligner", [None, lambda source, target: None])
def test_tags_are_masked_where_there_is_no_alignment(aligner):
    assert translated("open <b>the</b> box", aligner=aligner).text == "nepo <b>eht</b> xob"


def test_pairs_that_cannot_both_be_placed_are_not_projected():
    assert project(untagged("<b>water</b> <i>tank</i>"), "Wassertank", mirrored) is None


def test_a_pair_whose_words_are_gone_has_a_warning_and_little_confidence():
    sure = translated("open <b>the</b> box", answer="xob eht nepo")
    unsure = translated("open <b>kindly</b> the big red box", answer="xob der gib eht nepo")
    assert not sure.warnings and unsure.confidence < sure.confidence / 3
    assert "may be misplaced" in unsure.warnings[0] and "<b>" in unsure.text


def test_any_alignment_keeps_the_nesting_and_the_arguments_of_each_pair():
    chance, numbers, placed = random.Random(0), iter(range(10**6)), 0

    def text(depth):
        number = next(numbers)
        if depth and chance.random() < 0.7:
            inner = " ".join(text(depth - 1) for _ in range(chance.randint(1, 3)))
            return f"<g{number}>{inner}</g{number}>"
        return f"{{a{number}}}" if chance.random() < 0.2 else f"w{number} x"

    def noisy(source, target):
        links = mirrored(source, target)
        noise = np.random.default_rng(placed).random(links.weights.shape)
        return links._replace(weights=links.weights + noise**4)

    def contents(text):
        pairs = re.findall(r"<(g\d+)>(?=(.+)</\1>)", text)
        return {name: set(re.findall(r"<g\d+>|\{\w+\}", inner)) for name, inner in pairs}

    for _ in range(300):
        whole = f"{text(2)} and {text(2)}"
        if source := untagged(whole):
            assert tagged(Traced.of(source.text), source.pairs).text == whole
            words = source.text.split()
            target = " ".join(chance.sample(words, len(words)) if placed % 2 else words[::-1])
            if placements := project(source, target, noisy):
                output = tagged(Traced.of(target), [each.pair for each in placements]).text
                assert not mismatches(whole, output) and contents(output) == contents(whole)
                placed += 1
    assert placed > 100


@pytest.mark.parametrize("family", ["t5", "marian"])
def test_a_model_links_every_token_and_refuses_what_is_too_long(tiny, family):
    model = tiny(family)
    links = token_links(model, "Open the file", "Die Datei öffnen")
    assert links.weights.shape == (links.source_tokens.max() + 1, links.target_tokens.max() + 1)
    assert token_links(model, "file " * (model.longest_source + 1), "Datei") is None


def test_the_real_model_places_tags_in_an_entrys_translation(memory_of):
    memory = memory_of({"Remove the portafilter slowly.": "Entnimm langsam den Siebträger."})
    result = Translator(memory).translate("Remove the <b>portafilter</b> <i>slowly</i>.")
    assert result.text == "Entnimm <i>langsam</i> den <b>Siebträger</b>."
