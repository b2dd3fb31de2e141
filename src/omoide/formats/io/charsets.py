"""The names of character sets."""

import codecs

# Python's codecs that are no character set, or that can give half a character.
_NO_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "utf-7"}


def codec_name(label: str) -> str | None:
    """Python's name for a character set, or None if it knows none by this label."""
    try:
        "a".encode(label)  # Unlike a lookup, this also refuses codecs such as base64.
    except (LookupError, ValueError):
        return None
    name = codecs.lookup(label).name
    return None if name in _NO_CHARSETS else name
