"""Variables that a shell or an application expands: `$HOME`, `$1`, `$(ARG1)`, `%PATH%`."""

from omoide.text.syntax.base import Syntax

SYNTAX = Syntax(
    starts="$%[",
    patterns={
        "literal": r"\$\d(?![\w]|[.,]\d)",  # but no price, such as $25
        "argument": r"""
              \$\w*+\([\w.: ,-]++\)
            | \$[A-Za-z_]\w*+\$?
            | %[A-Z][A-Z_]{2}[A-Z\d_]*+(?:%(?![\w%]))?  # also LibreOffice's %PRODUCTNAME
            | %[a-z_]{3,}+%(?![\w%<>])
            | \[X\d++X\]  # as Weblate sends its placeholders
        """,
    },
)
