"""Choosing the source text and the sample number for each plural form of a language."""

from collections.abc import Mapping, Sequence
from functools import cache

from babel import Locale, UnknownLocaleError

from omoide.core.results import Request
from omoide.text.languages import base
from omoide.text.syntax.plurals import CATEGORIES, categories, category_of, sample_of, with_number
from omoide.text.syntax.validity import mismatches

# The first that a form covers shows it. Models spell the smallest numbers out, and zero is odd.
# A form for millions gets none, since it is written as the plain plural is.
SAMPLES = (1, 3, 5, 2, 4, *range(6, 200), 0)


def singular_serves(
    singular: str, plural: str, only_for_one: bool, syntaxes: Sequence[str] = ()
) -> bool:
    """Tell whether the form for 1 may translate the singular. "One file" will not do for 0."""
    if not any(mismatches(plural, singular, syntax) for syntax in (None, *syntaxes)):
        return True
    # msgfmt holds each form against the plural, and lets it omit only named arguments, or all.
    only_omits = not mismatches(plural, f"{plural} {singular}") and "$" not in singular
    takes_tuple = "python-format" in syntaxes and "%(" not in plural
    return only_for_one and (not syntaxes or (only_omits and not takes_tuple))


def numbered_singular(singular: str, plural: str, syntaxes: Sequence[str] = ()) -> Request:
    """The request for a form that serves 0 and 1, as in French, where the singular has no count."""
    numbered = with_number(singular, plural)
    if numbered and singular_serves(numbered, plural, False, syntaxes):
        return Request(numbered, sample=1)
    return Request(plural, count=1)


def cardinal_forms(texts: Mapping[str, str], language: str) -> dict[str, tuple[str, Request]]:
    """Map each CLDR category of the language to the source's category and the request for it."""
    samples = categories(language)
    counted = sum(count is not None for count in samples.values()) > 2
    ones = _counts_of_one(language)
    forms = {}
    for category, count in samples.items():
        is_singular = (
            category == "one"
            and "one" in texts
            and singular_serves(texts["one"], texts["other"], ones == {1})
        )
        origin = "one" if is_singular else "other"
        chosen = count if counted and not is_singular else None
        sample = sample_of(language, category)
        forms[category] = origin, Request(texts[origin], count=chosen, sample=sample)
        if category == "one" and "one" in texts and not is_singular and ones == {0, 1}:
            forms[category] = origin, numbered_singular(texts["one"], texts["other"])
    return forms


def ordinal_categories(language: str) -> list[str]:
    locale = _locale(language)
    named = locale.ordinal_form.tags if locale else ()
    return [category for category in CATEGORIES if category in named or category == "other"]


@cache
def _counts_of_one(language: str) -> frozenset[int]:
    return frozenset(number for number in SAMPLES if category_of(language, number) == "one")


@cache
def _locale(language: str) -> Locale | None:
    try:
        return Locale.parse(base(language))
    except UnknownLocaleError:
        return None
