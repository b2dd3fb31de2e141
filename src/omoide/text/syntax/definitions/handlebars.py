"""Templates with double braces, as in Handlebars, i18next and Jinja: `{{name}}`, `{% tag %}`."""

from omoide.text.syntax.base import Syntax

SYNTAX = Syntax(
    starts="{",
    patterns={
        "literal": r"\{\{![^{}]*+\}\}",  # a comment
        "open": r"\{\{~?\s*[\#^][^{}]++\}\}",
        "close": r"\{\{~?\s*/[^{}]++\}\}",
        "void": r"\{%[^{}]*%\} | \{\{else\}\}",
        "argument": r"\{\{\{[^{}]*+\}\}\} | \{\{[^{}]*+\}\}",
    },
)
