import random
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from omoide.text.edits import applied, changes, detokenised, is_rewritten, replacements
from omoide.text.mistakes import with_mistakes


@pytest.mark.parametrize(
    ("source", "target", "edits", "text"),
    [
        ("he go home", "He goes home", [("he", "He"), ("go", "goes")], None),
        ("I like the music.", "I like music.", [("the", "")], None),
        ("I have cat", "I have a cat.", [("", "a"), ("", ".")], None),
        ("Yes I dont", "Yes, I don't", [("", ","), ("dont", "don't")], None),
        ("So , it is good , yes", "So it is good, yes", [(",", "")], "So it is good , yes"),
        ("The the end", "The end", [("the", "")], None),
        ("And so on too", "so on", [("And", ""), ("too", "")], None),
        ("I  don’t say “hi” .", 'I don\'t say "hi".', [], "I  don’t say “hi” ."),
        ("It is alot", "It is a lot", [("alot", "a lot")], None),
        ("cafe\u0301 is", "café is", [], "cafe\u0301 is"),
        ("we\nhas it", "we have it", [("has", "have")], "we\nhave it"),
        ("he go\n  home", "He goes home", [("he", "He"), ("go", "goes")], "He goes\n  home"),
        ("yes\nwe do", "yes, we do", [("", ",")], "yes,\nwe do"),
        ("open\ndoor", "open the door", [("", "the")], "open\nthe door"),
        ("like the\r\nmusic", "like music", [("the", "")], "like\r\nmusic"),
        ("like\nthe music", "like music", [("the", "")], "like\nmusic"),
        ("😀 he go", "😀 he goes", [("go", "goes")], None),
    ],
)
def test_edits_are_of_words_and_leave_all_else_alone(source, target, edits, text):
    found = changes(source, target)
    assert [(source[c.start : c.end], target[c.first : c.last]) for c in found] == edits
    assert applied(source, replacements(source, target, found)) == (text or target)


TEXTS = st.lists(st.sampled_from(["a", "b", "C", "don't", ",", ".", " ", " ", " "])).map("".join)


@given(TEXTS.map(str.strip), TEXTS.map(str.strip))
def test_the_edits_lead_to_the_target(source, target):
    found = changes(source, target)
    made = list(replacements(source, target, found))
    assert applied(source, made).replace(" ", "") == target.replace(" ", "")
    assert changes(applied(source, made), target) == []
    assert all(a.end <= b.start for each in (found, made) for a, b in pairwise(each))
    assert changes(source, source) == []


def test_each_replacement_can_be_taken_alone():
    source, target = "Yes he go to the school by a bus", "Yes, he goes to school by a red bus"
    made = replacements(source, target, changes(source, target))
    assert [(source[start:end], text) for start, end, text in made] == [
        ("", ","),
        ("go", "goes"),
        ("the ", ""),
        ("", "red "),
    ]


def test_the_same_correction_may_differ_in_case_unless_that_is_the_correction():
    kinds = [
        changes(*pair)[0].kind for pair in [("Go", "Goes"), ("go", "goes"), ("i", "I"), ("I", "i")]
    ]
    assert kinds[0] == kinds[1]
    assert len(set(kinds)) == 3


def test_tokens_are_joined_as_people_write():
    tokens = "( Well ) , I do n't say \" it 's $ 5 \" , or .NET ..."
    assert detokenised(tokens) == "(Well), I don't say \"it's $5\", or .NET..."
    tokens = '" Go , " he said ( " I do n\'t " ) , “ it ’s so . ”'
    assert detokenised(tokens) == '"Go," he said ("I don\'t"), “it’s so.”'


def test_synthetic_errors_vary_and_spare_numbers_and_mask_tokens():
    correct = "Yesterday, she walked to the station with %1 and bought 3 tickets."
    faulty = [with_mistakes(correct, random.Random(seed)) for seed in range(300)]
    assert all("%1" in each and " 3 " in each and "  " not in each for each in faulty)
    assert 30 < faulty.count(correct) < 120
    kinds = {change.kind for each in faulty for change in changes(each, correct)}
    assert {
        ("", ","),
        ("", "the"),
        ("a", "the"),
        ("walk", "walked"),
        ("ticket", "tickets"),
    } <= kinds


@given(st.text(), st.integers(0, 9))
def test_any_text_takes_synthetic_errors(text, seed):
    assert bool(with_mistakes(text, random.Random(seed))) == bool(text)


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("He go.", "He went.", False),
        ("I am agree.", "I agree.", False),
        ("THE END IS NEAR", "The end is near", False),
        ("Release notes", "Notes", True),
        ("Gracias por su ayuda.", "Thank you for your help.", True),
    ],
)
def test_a_correction_keeps_most_of_its_sentence(source, target, expected):
    assert is_rewritten(source, target) == expected
