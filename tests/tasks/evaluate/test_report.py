from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from omoide.tasks.evaluate.page import choose_examples, render
from omoide.tasks.evaluate.significance import Comparison, Difference
from omoide.tasks.evaluate.study import run_study
from omoide.tasks.evaluate.summary import findings, headline
from omoide.tasks.report.differences import marked

MARKUP = '</dd><script>alert("&amp;")</script><img src=x> {{ 7 * 7 }}'


@pytest.fixture
def study_of(memory_of, jsonl):
    def make(entries, test, name="memory"):
        path = memory_of(entries, name).path
        return run_study([path], {"fuzzy": "fuzzy"}, test=jsonl(test.items()))

    return make


@pytest.fixture
def study(study_of):
    return study_of(
        {"Open the red door": "Öffne die rote Tür", "Wait a minute": "Warte eine Minute"},
        {
            "Wait a minute": "Warte eine Minute",
            "Open the blue door": "Öffne die blaue Tür",
            "Wait for %s": "Auf %s warten",
        },
    )


def test_differences_are_marked_by_the_word():
    first, second = marked("Die alte rote Tür klemmt.", "Die Tür klemmt nicht.")
    assert first == [("Die ", False), ("alte rote", True), (" Tür klemmt.", False)]
    assert second == [("Die Tür klemmt ", False), ("nicht", True), (".", False)]


@given(st.text(), st.text())
def test_marking_loses_no_character(first, second):
    assert ["".join(each.text for each in side) for side in marked(first, second)] == [
        first,
        second,
    ]


def test_examples_leave_out_exact_matches(study):
    examples = choose_examples(study)
    assert [each.pair.source for each in examples.best] == ["Open the blue door"]
    assert [each.pair.source for each in examples.worst] == ["Wait for %s"]
    assert examples.faulty == examples.worst


def test_the_page_shows_scores_and_differences(study):
    page = html.fromstring(render(study))
    bands = study.featured.bands
    heights = [float(height) for height in page.xpath("//svg/rect/@height")]
    assert heights == pytest.approx([2.4 * band.bleu for band in bands], abs=0.06)
    assert page.xpath("(//table)[1]/tbody/tr/th/text()") == ["0–49%", "70–79%", "100%", "All"]
    assert page.xpath("//tr[@class='total']//span/text()") == [f"{study.featured.bleu:.1f}"]
    assert [(mark.get("class"), mark.text) for mark in page.xpath("(//article)[1]//mark")] == [
        ("changed", "blue"),
        ("missing", "blaue"),
        ("extra", "rote"),
        ("changed", "red"),
    ]
    assert study.featured.signature in page.text_content()


def test_text_stays_text_and_nothing_is_loaded(study_of):
    text = render(study_of({f"a {MARKUP}": MARKUP}, {f"b {MARKUP}": f"\x1b{MARKUP}"}, "<img>"))
    page = html.fromstring(text)
    assert not page.xpath("//script | //img | //link | //*[@src or @href]")
    assert "url(" not in text
    assert "@import" not in text
    shown = {each.text_content() for each in page.xpath("//dd")}
    assert {f"a {MARKUP}", f"b {MARKUP}", MARKUP, f"␛{MARKUP}"} <= shown


def test_the_summary_claims_only_what_was_shown(study):
    def against(baseline, gain, verdict):
        difference = Difference(gain, 0.5)
        return Comparison("gated", baseline, difference, difference, verdict, "")

    mixed = replace(
        study,
        featured=replace(study.featured, system="gated", unwarned_faults=1),
        comparisons=[against("plain", 12.34, "better"), against("fuzzy", -0.5, "unclear")],
    )
    assert headline(mixed) == "Too few sentences were tested to draw a conclusion."
    assert headline(replace(mixed, pairs=study.pairs * 10)) == (
        "The model with memory clearly beats the model alone, "
        "but is not clearly different from the closest match."
    )
    assert findings(mixed) == [
        "It scores 12.3 points above the model alone. That is unlikely to be chance.",
        "It scores 0.5 points below the closest match. "
        "In a test of this size, that could be chance.",
        "1 of its 3 translations (33%) came out exactly as your translators wrote them.",
        "1 of its translations broke a placeholder or tag, 1 without a warning.",
    ]
