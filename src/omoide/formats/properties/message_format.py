"""The apostrophes of Java's MessageFormat, which a value with arguments must double."""

import re
from collections.abc import Iterator

from omoide.formats.catalogs.catalog import UnwritableError

_ARGUMENT = re.compile(r"\{\s*+\d++\s*+[,}]")
_BRACES = r"\{(?:[^{}]|\{[^{}]*+\})*+\}"  # An argument's style has its own quoting.
_QUOTED = r"'[{}][^']{0,200}+'(?!')"  # makes braces literal
_TOKEN = re.compile(rf"''|{_QUOTED}|{_BRACES}")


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


def _quoting_tokens(pattern: str) -> Iterator[str]:
    return (token for token in _TOKEN.findall(pattern) if "'" in token and token != "''")
