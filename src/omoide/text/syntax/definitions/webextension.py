"""A WebExtension's `$NAME$`, whose case is ignored, and `$$`. Its `$1` is in `variables.py`."""

import re

from omoide.text.syntax.base import Argument, Placeholder, Syntax

_NAMED = r"\$[A-Za-z_][A-Za-z0-9_@]*+\$"


def _read_argument(found: Placeholder) -> Argument | None:
    return Argument(found.text.lower()) if re.fullmatch(_NAMED, found.text) else None


SYNTAX = Syntax(
    starts="$",
    patterns={"literal": r"\$\$(?![A-Za-z_{])", "argument": _NAMED},
    read_argument=_read_argument,
)
