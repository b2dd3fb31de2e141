"""Ruby's named arguments with a format: `%<name>d`. Its `%{name}` is in `braces.py`."""

from omoide.text.syntax.base import Syntax
from omoide.text.syntax.definitions.printf import DIRECTIVE

SYNTAX = Syntax(starts="%", patterns={"argument": rf"%<\w++>{DIRECTIVE}"})
