"""Qt's arguments `%1`, `%L1` and `%n`, and `&&`, which is an ampersand in a label."""

from omoide.text.syntax.base import Syntax
from omoide.text.syntax.definitions.printf import LENGTH

_PRINTF_REST = rf"\.[\d*]+{LENGTH}[fgs] | {LENGTH}[cdfgiosuxX](?![A-Za-z])"  # as in %8.2f or %10s

SYNTAX = Syntax(
    starts="%&", patterns={"literal": "&&", "argument": rf"%L?[1-9]\d*+(?!{_PRINTF_REST}) | %L?n\b"}
)
