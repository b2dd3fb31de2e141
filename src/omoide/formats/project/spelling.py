"""How each platform spells a language in a path: pt-BR, pt_BR or pt-rBR."""

import re
from collections.abc import Collection
from functools import lru_cache

from babel.localedata import exists

from omoide.core.errors import LanguageError
from omoide.text.languages import base, normalise

_UNDERSCORED = re.compile(r"\.(po|arb|properties|ts)$|(^|/)_locales/")


@lru_cache(maxsize=4096)
def language_of(spelling: str) -> str | None:
    """The tag that a part of a path spells, if it is a language that software is written in."""
    code = re.sub(r"-r(?=[A-Z]{2}$)", "-", spelling.removeprefix("b+").replace("+", "-"))
    try:
        tag = normalise(code)
    except LanguageError:
        return None
    return tag if exists(base(tag)) else None


def spelt(tag: str, pattern: str, in_use: Collection[str]) -> str:
    """Spell a language as its files do, or else as its neighbours and its platform do."""
    if own := [each for each in in_use if language_of(each) == tag]:
        return min(own)
    if "values-{lang}" in pattern:
        is_simple = re.fullmatch(r"[a-z]{2,3}(-[A-Z]{2})?", tag)
        return tag.replace("-", "-r") if is_simple else "b+" + tag.replace("-", "+")
    if pattern.endswith(".po") and "-Latn" in tag:
        return tag.replace("-Latn", "").replace("-", "_") + "@latin"
    neighbours = "".join(filter(language_of, in_use))
    is_underscored = "_" in neighbours or ("-" not in neighbours and _UNDERSCORED.search(pattern))
    return tag.replace("-", "_") if is_underscored else tag
