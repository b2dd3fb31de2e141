"""vue-i18n's linked messages, `@:key` and `@.lower:key`, and its literals, such as `{'@'}`."""

from omoide.text.syntax.base import Syntax

_KEY = r"[A-Za-z_][A-Za-z0-9_-]*+(?:\.[A-Za-z0-9_-]++)*+"

SYNTAX = Syntax(
    starts="@{",
    marks=["@:", "@.", "{'"],
    patterns={
        "literal": r"\{'(?:[^'\\\n]|\\.){1,200}+'\}",
        "argument": rf"@(?:\.[A-Za-z]++)?:(?:{_KEY}|\({_KEY}\)|\{{[^{{}}]{{1,200}}+\}})",
    },
)
