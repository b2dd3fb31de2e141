"""Telling messages from the numbers, addresses and patterns that a catalog holds beside them."""

import re

_ADDRESS = re.compile(r"(?:[a-z][a-z0-9+.-]*+://|mailto:)\S++")
_FIELD = re.compile(r"%\{\w++\}|%[-_0^#:]{0,3}[A-Za-z]|\{\d++\}")
_LETTER = re.compile(r"[^\W\d_]")
# Unicode's date patterns, such as "MMM d, yyyy"
_DATE_PATTERN = re.compile(r"(?:y++|M++|d++|E++|H++|h++|m++|s++|a\b|[Zz]++|'[^']*+'|[-\s.,:/])++")
_DATE_FIELD = re.compile(r"\b(?:yy|yyyy|MM+|dd|HH|EEE+|h:mm)\b")


def is_prose(text: str) -> bool:
    """Tell whether a value has words to translate."""
    if _ADDRESS.fullmatch(text) or (_DATE_PATTERN.fullmatch(text) and _DATE_FIELD.search(text)):
        return False
    return bool(_LETTER.search(_FIELD.sub("", text)))
