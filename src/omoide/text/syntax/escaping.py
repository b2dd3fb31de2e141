"""Escaping the characters of a translation that its message syntax would not read as text."""

import re
from collections.abc import Sequence

from omoide.text.syntax.definitions import printf
from omoide.text.syntax.placeholders import covered, find_placeholders
from omoide.text.syntax.registry import SYNTAXES
from omoide.text.traced import Traced

_ESCAPES = {flag: escape for each in SYNTAXES for flag, escape in each.flag_escapes.items()}
_PERCENTAGE = re.compile(r"[\d\0]\s?(%)")
_ELISION = r"(?<![\w'])[^\W\d]++(')(?=\{|<(?!br\b)\w%s)"


def escaped_for(flags: Sequence[str], source: str, target: str) -> str:
    """The target as a message with these PO format flags must spell it. Twice is as once."""
    if source == target:
        return target
    if not printf.FLAGS.isdisjoint(flags) and not has_bare_percent(source):
        signs = {sign.start(1) for sign in _PERCENTAGE.finditer(_prose(target))}
        target = "".join("%%" if place in signs else each for place, each in enumerate(target))
    for flag in flags:
        target = _ESCAPES[flag](source, target) if flag in _ESCAPES else target
    return target


def has_bare_percent(text: str) -> bool:
    """Whether a % belongs to no placeholder."""
    return "%" in text and "%" in _prose(text)


def with_curly_elisions(source: str, output: Traced) -> Traced:
    """Write `l’{name}` and `l’<b>`, since ICU takes a straight apostrophe there for a quote.

    Doubling it would be right only in ICU, and a text does not say that it is ICU.
    """
    if "'" not in output.text:
        return output
    has_choice = any(each.role == "choice" for each in find_placeholders(source))
    elision = re.compile(_ELISION % ("|[}#]" * has_choice))
    if elision.search(source):
        return output
    places = {found.start(1) for found in elision.finditer(output.text)}
    text = "".join("’" if place in places else each for place, each in enumerate(output.text))
    return Traced(text, output.origins)


def _prose(text: str) -> str:
    return covered(text, "\0", find_placeholders(text, addresses=False))
