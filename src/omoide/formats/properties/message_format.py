"""The apostrophes of Java's MessageFormat, which a value with arguments must double."""

import re
from collections.abc import Iterator

from omoide.formats.catalogs.catalog import UnwritableError

_ARGUMENT = re.compile(r"\{\s*+\d++\s*+[,}]")
_BRACES = r"\{(?:[^{}]|\{[^{}]*+\})*+\}"  # An argument's style has its own quoting.
_QUOTED = r"'[{}][^']{0,200}+'(?!')"  # makes braces literal
_TOKEN = re.compile(rf"''|{_QUOTED}|{_BRACES}")
_SINGLE_APOSTROPHE = "The translation has an apostrophe that Java takes for a quote; double it."


def unquoted(pattern: str) -> str:
    """Return a value with its apostrophes as a reader sees them."""
    if not _ARGUMENT.search(pattern):
        return pattern
    return _TOKEN.sub(lambda token: "'" if token[0] == "''" else token[0], pattern)


def quoted(text: str, source_pattern: str) -> str:
    """Double a translation's apostrophes, except those that its source uses as syntax."""
    if not _ARGUMENT.search(text):
        return text
    syntax = dict.fromkeys(_quoting_tokens(source_pattern))

    def doubled(token: re.Match[str]) -> str:
        if token[0] in ("'", "''"):
            return "''"
        if token[0] not in syntax and "'" in token[0].replace("''", ""):
            raise UnwritableError("The translation has an apostrophe inside an argument.")
        return token[0]

    return re.sub("|".join([*map(re.escape, syntax), "''?", _BRACES]), doubled, text)


def quoting_faults(pattern: str, source_pattern: str) -> tuple[str, ...]:
    """Find the single apostrophes of a translation, unless its source uses them in the same way."""
    if _ARGUMENT.search(source_pattern) and _misquotings(pattern) - _misquotings(source_pattern):
        return (_SINGLE_APOSTROPHE,)
    return ()


def _misquotings(pattern: str) -> set[str]:
    """Name the ways in which a pattern's apostrophes hide an argument or vanish."""
    found = {"lone"} if "'" in _TOKEN.sub("", pattern) else set()
    quotes = (token for token in _TOKEN.findall(pattern) if token.startswith("'"))
    return found | {"around an argument" for token in quotes if _ARGUMENT.search(token)}


def _quoting_tokens(pattern: str) -> Iterator[str]:
    return (token for token in _TOKEN.findall(pattern) if "'" in token and token != "''")
