"""Fluent's calls and string literals. Its variables and references are arguments in braces."""

from omoide.text.syntax.base import Syntax

SYNTAX = Syntax(
    starts="{",
    patterns={
        "literal": r'\{[ ]"(?:[^"\\\n]|\\.){0,99}+"[ ]\}',
        "argument": r"\{[ ](?:[A-Z][A-Z\d_-]*+|-[\w-]++)\([^{}()\n]{0,200}+\)[ ]\}",
    },
)
