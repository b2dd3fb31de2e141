"""The table of message syntaxes. All of them apply to every text."""

from omoide.text.syntax.definitions import (
    apple,
    braces,
    fluent,
    gcc,
    handlebars,
    icu,
    markdown,
    markup,
    printf,
    python,
    qt,
    ruby,
    variables,
)

# Where two patterns of one role match at one place, the earlier syntax wins.
SYNTAXES = (
    printf.SYNTAX,
    python.SYNTAX,
    gcc.SYNTAX,
    qt.SYNTAX,
    ruby.SYNTAX,
    apple.SYNTAX,
    icu.SYNTAX,
    handlebars.SYNTAX,
    braces.SYNTAX,
    fluent.SYNTAX,
    variables.SYNTAX,
    markup.SYNTAX,
    markdown.SYNTAX,
)
