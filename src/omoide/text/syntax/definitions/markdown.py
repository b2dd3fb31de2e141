"""Markdown's code spans and links. A link's `[` and `](address)` are a pair of tags."""

from omoide.text.syntax.base import Syntax

SYNTAX = Syntax(
    starts="`[]",
    marks=["`", "["],
    patterns={
        "literal": r"`[^`'\n]{1,200}+`",
        "open": r"\[(?=[^\[\]]{1,999}+\]\([^\s()]++\))",
        "close": r"\]\([^\s()]{1,2000}+\)",
    },
)
