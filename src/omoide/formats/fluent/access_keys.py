"""Choosing an access key that the translated label contains."""

import re
import unicodedata
from collections.abc import Mapping

from omoide.formats.fluent.patterns import Pattern, leaves, prose

_ATTRIBUTE = re.compile(r"(?i)(.*?)-?access-?key")


def access_key(attribute: str, source: Pattern, translations: Mapping[str, Pattern]) -> Pattern:
    """Return the source's letter if the label has it, and else the label's first that can be typed.

    An attribute that is no access key gets its source. `translations` are by attribute.
    """
    found = _ATTRIBUTE.fullmatch(attribute)
    if not found or not isinstance(source, str) or len(source) != 1:
        return source
    names = (f"{found[1]}label", f"{found[1]}-label", found[1], "value", "title")
    label = next((translations[name] for name in names if name in translations), "")
    first, *others = (re.sub("<[^<>]*>", "", prose(text)) for _, text in leaves(label))
    letters = [
        each
        for each in first
        if each.isalnum()
        and unicodedata.east_asian_width(each) != "W"
        and all(each.lower() in other.lower() for other in others)
    ]
    return min(
        letters, key=lambda each: (each != source, each.lower() != source.lower()), default=source
    )
