import math
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from omoide.text.checks import masking
from omoide.text.checks.constraints import MISSING_PENALTY, PENDING_PENALTY, LexicalConstraints
from omoide.text.checks.masking import mask, mask_pair
from omoide.text.checks.placeholder_order import AllowedOrders, restore
from omoide.text.syntax.placeholders import find_placeholders
from omoide.text.syntax.validity import mismatches
from omoide.text.traced import Traced

BITS = (
    "word 5 %s %1 % {} {n} { <b> </b> < 😀 ² Ö . &amp; \\ http://a.example/b `x` %L1 %.2f [X1X] '"
)
TEXTS = st.lists(st.sampled_from([*BITS.split(), " ", " ", "\n"]), max_size=10).map("".join)
MESSAGES = st.recursive(
    st.sampled_from(["word", "%s", "%d", "{a}", "<br/>", "&amp;"]),
    lambda inner: (
        st.lists(inner, min_size=2, max_size=3).map(" ".join)
        | st.tuples(st.sampled_from("bi"), inner).map(lambda x: f"<{x[0]}>{x[1]}</{x[0]}>")
    ),
    max_leaves=5,
)
OUTPUTS = st.lists(st.sampled_from(["Wort", "%1", "%2", "%3", "%4", "%9"]), max_size=7).map(
    " ".join
)


def writes(character):
    return character.isascii() and character not in "{}<\\`"


@pytest.mark.parametrize(
    ("text", "masked", "spans"),
    [
        ("Open %s, 20% off", "Open %1, 20% off", ["%s"]),
        ("%2$s of %(name)s in %d/%d", "%1 of %2 in %3", ["%2$s", "%(name)s", "%d/%d"]),
        ("Use '{}' or {{ a.b }}.", "Use %1 or %2.", ["'{}'", "{{ a.b }}"]),
        ('See <a href="x. Y">it</a><br/>', "See %1 it %2", ['<a href="x. Y">', "</a><br/>"]),
        ("See https://a.example/b?c=1.", "See %1.", ["https://a.example/b?c=1"]),
        ("Fun 👩‍👩‍👧 in 5 m²", "Fun %1 in 5 m %2", ["👩‍👩‍👧", "²"]),
        ("a < b, but a > c & d", "a %1 b, but a > c & d", ["<"]),
        ("C:\\Program Files\\My Acme is big", "%1 is big", ["C:\\Program Files\\My Acme"]),
        ("use %<new%> on Öl", "use %1 on Öl", ["%<new%>"]),
        ("in C:\\Tools\\new\\a.ini.", "in %1.", ["C:\\Tools\\new\\a.ini"]),
    ],
)
def test_what_is_masked(text, masked, spans):
    result = mask(text, writes)
    assert (result.text, [span.text for span in result.spans]) == (masked, spans)


@pytest.mark.parametrize(
    ("pair", "masked"),
    [
        (
            ("Move {a} to {b} or {a}", "Nach {b}: {a}, {a}, {c}"),
            ("Move %1 to %2 or %3", "Nach %2: %1, %3, {c}"),
        ),
        (("%s has %<%s%>", "%2$qs hat %1$s"), ("%1 has %2", "%2 hat %1")),
        (("in %ld.%03d ms", "in %ld,%03d ms"), ("in %1 ms", "in %1 ms")),
        (("_Open", "Ö_ffnen"), ("Open", "Öffnen")),
        (("&Open", "開く(&O)"), ("Open", "開く")),
    ],
)
def test_an_entrys_target_uses_its_sources_mask_tokens(pair, masked):
    assert mask_pair(*pair, writes) == masked


@given(TEXTS.map(str.strip))
def test_a_faithful_copy_restores_the_text(text):
    masked = mask(text, writes)
    restored, repairs = restore(masked, Traced.of(masked.text))
    assert (restored.text, repairs) == (text, [])


@given(TEXTS)
def test_the_shortcut_misses_nothing_uncopyable(text):
    assert masking._MAYBE_UNCOPYABLE.search(text) or not masking._UNCOPYABLE.search(text)


@given(MESSAGES, OUTPUTS)
def test_whatever_the_model_writes_the_result_is_valid(text, output):
    restored = restore(mask(text, writes), Traced.of(output))[0].text
    assert mismatches(text, restored) == []
    assert sorted(p.text for p in find_placeholders(restored)) == sorted(
        p.text for p in find_placeholders(text)
    )
    assert restored.count("Wort") == output.count("Wort")


@given(MESSAGES, OUTPUTS)
def test_an_output_that_meets_the_constraints_needs_no_repair(text, output):
    masked = mask(text, writes)
    is_met = LexicalConstraints(masked).cost(output, True) == 0
    assert is_met == (restore(masked, Traced.of(output))[1] == [])


@pytest.mark.parametrize(
    ("text", "orders"),
    [
        ("%s a {x} b %d", "123 132 213"),
        ("<b>a</b> b <i>c</i>", "1234 3412"),
        ("<b>a {x} b</b> c {y}", "1234 4123"),
        ("{x} a</b> b {y}", "123"),
    ],
)
def test_the_orders_that_are_allowed(text, orders):
    valid = AllowedOrders(mask(text, writes))
    allowed = filter(valid.allows, permutations(valid.numbers))
    assert " ".join("".join(map(str, order)) for order in allowed) == orders


@pytest.mark.parametrize(
    ("text", "is_whole", "cost"),
    [
        ("", False, 3 * PENDING_PENALTY),
        ("a %", False, 2 * PENDING_PENALTY),
        ("%1 2", False, PENDING_PENALTY),
        ("%1 25 %2", True, 0),
        ("%1 25", True, MISSING_PENALTY),
        ("%1 2", True, math.inf),
        ("%2", False, math.inf),
        ("%1 %1", False, math.inf),
        ("%1 3", False, math.inf),
        ("%s", False, math.inf),
        ("{", False, math.inf),
    ],
)
def test_what_a_beginning_owes(text, is_whole, cost):
    assert LexicalConstraints(mask("%s has 25 of %d", writes)).cost(text, is_whole) == cost


def test_a_mask_token_of_two_digits_may_be_written_digit_by_digit():
    constraints = LexicalConstraints(mask(" a ".join(["%s"] * 10), writes))
    nine = " ".join(f"%{n}" for n in range(1, 10))
    assert [constraints.cost(f"{nine} %1", whole) for whole in (False, True)] == [0, math.inf]
    assert constraints.cost(f"{nine} %10", True) == 0
