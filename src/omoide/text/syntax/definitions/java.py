"""Java's MessageFormat: its apostrophes and its choices. Its plain `{0}` is in `braces.py`."""

import re

from omoide.text.syntax.base import Syntax

CHOICE = r"\{\d++,\s*+choice\s*+,(?:[^{}]|\{[^{}]*+\}){1,2000}+\}"

_APOSTROPHES = re.compile(r"''|'[^']*+'?")


def _quoted_braces(text: str) -> list[str]:
    """The quotes that make a brace literal, such as `'{'`."""
    return [each for each in _APOSTROPHES.findall(text) if "{" in each or "}" in each]


def _with_apostrophes_doubled(source: str, target: str) -> str:
    """A single apostrophe opens a quote, so only the source's own quotes keep theirs."""
    kept = [re.escape(each) for each in dict.fromkeys(_quoted_braces(source))]
    pattern = "|".join(["''", *kept, "'"])
    return re.sub(pattern, lambda found: "''" if found[0] == "'" else found[0], target)


def _check_quotes(source: str, target: str, flag: str) -> list[str]:
    wanted, written = ("".join(_quoted_braces(text)).count("{") for text in (source, target))
    if written > wanted:
        return [f"An apostrophe hides an argument from {flag}; write it twice."]
    return []


SYNTAX = Syntax(
    starts="{",
    patterns={"argument": CHOICE},
    flags={"java-format": _check_quotes},
    flag_escapes={"java-format": _with_apostrophes_doubled},
)
