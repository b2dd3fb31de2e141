"""Apple's plural variables, `%#@files@` and `%arg`, and `^[text](inflect: true)`.

Its `%@` and `%lld` are in `printf.py`.
"""

import re

from omoide.text.syntax.base import Argument, Placeholder, Syntax

_VARIABLE = re.compile(r"%(?:\d++\$)?\#@(\w++)@")
_ATTRIBUTES = r"\]\((?:inflect|morphology|agreeWith\w++):[^()]{1,200}+\)"


def _read_argument(found: Placeholder) -> Argument | None:
    variable = _VARIABLE.fullmatch(found.text)
    return Argument(f"@{variable[1]}") if variable else None


SYNTAX = Syntax(
    starts="%^]",
    marks=["%", "]("],
    patterns={
        "open": rf"\^\[(?=[^\[\]]{{1,999}}+{_ATTRIBUTES})",
        "close": _ATTRIBUTES,
        "argument": r"%(?:\d++\$)?\#@\w++@ | %arg\b",
    },
    read_argument=_read_argument,
)
