"""GCC's diagnostics, which add quoted code, `%<code%>`, and links, `%{text%}`, to printf."""

from functools import partial

from omoide.text.syntax.base import Syntax
from omoide.text.syntax.definitions.printf import check_directives

_STRICT = r"%(?:[%<>'{}]|(?:\d+\$)?[q+#]*(?:\.[\d*$]+)?[lw]*[A-Za-z@])"
_FLAGS = "gcc-internal-format", "gfc-internal-format"

SYNTAX = Syntax(
    starts="%",
    patterns={"literal": r"%<(?!PRI)(?:[^%]|%[^<>]){0,999}+%> | %\{(?:[^%}]|%[^{}]){0,999}+%\}"},
    flags=dict.fromkeys(_FLAGS, partial(check_directives, _STRICT)),
)
