"""Arguments in braces, as in Python, Java and .NET: `{}`, `{0}`, `{name:>8}`, `{0,date}`.

Ruby's `%{name}` and the shell's `${name}` are the same with a prefix.
"""

import re
import string

from omoide.text.syntax.base import Argument, Placeholder, Syntax

_FORMAT = r"(?:[^{}]|\{\w*+\}){0,99}+"
_NAME = r"\s*+[$\#]?[\w.\[\]-]*+(?<=[\w\]\#])\s*+"
_POSITION = re.compile(r"\{(\d{1,9})([!:,].*)?\}")


def _read_argument(found: Placeholder) -> Argument | None:
    text = found.text
    if found.role == "ordered" and text[0] == "{":
        return Argument(None)
    if position := _POSITION.fullmatch(text):
        return Argument(int(position[1]) + 1, is_numbered=True)
    if text[0] == "{" and text[1].isdecimal():  # such as {0.name}
        return Argument(text.replace(" ", ""), is_numbered=True)
    return None


def _check_fields(source: str, target: str, flag: str) -> list[str]:
    is_valid = _fields(source) == _fields(target)
    return [] if is_valid else [f"The translation's braces are not valid as {flag}."]


def _fields(text: str) -> set[str] | None:
    try:
        return {name for _, name, _, _ in string.Formatter().parse(text) if name is not None}
    except ValueError:
        return None


SYNTAX = Syntax(
    starts="{%$",
    patterns={
        "argument": rf"[%$]?\{{{_NAME}(?:![rsa])?(?:[:,]{_FORMAT})?\}}",
        "ordered": rf"\{{(?:![rsa])?(?::{_FORMAT})?\}}",
    },
    read_argument=_read_argument,
    flags={"python-brace-format": _check_fields},
)
