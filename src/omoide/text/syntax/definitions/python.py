"""Python's % formatting with names: `%(name)s`. `str.format` is in `braces.py`."""

from functools import partial

from omoide.text.syntax.base import Argument, Placeholder, Syntax
from omoide.text.syntax.definitions.printf import DIRECTIVE, check_directives, type_of

_STRICT = r"%(?:\([^)]*\))?[-+ #0]*+[\d*]*+(?:\.[\d*]*)?[hlL]?[%diouxXeEfFgGcrsa]"


def _read_argument(found: Placeholder) -> Argument | None:
    return Argument(type_of(found.text)) if found.text.startswith("%(") else None


SYNTAX = Syntax(
    starts="%",
    patterns={"argument": rf"%\([\w.-]++\){DIRECTIVE}"},
    read_argument=_read_argument,
    flags={"python-format": partial(check_directives, _STRICT)},
)
