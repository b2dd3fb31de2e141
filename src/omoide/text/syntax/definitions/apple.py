"""Apple's references to a plural variable: `%#@files@`. Its `%@` is in `printf.py`."""

from omoide.text.syntax.base import Syntax

SYNTAX = Syntax(starts="%", patterns={"argument": r"%\#@\w++@"})
