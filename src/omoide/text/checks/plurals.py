"""The plural of a glossary's noun, where the noun's ending settles it."""

import re

_UNMARKED = ("id", "ja", "km", "ko", "lo", "ms", "my", "th", "vi", "zh")  # need no plural
# The first pattern that a target matches decides. None stands for a plural that cannot be told.
_RULES: dict[str, tuple[tuple[str, str | None], ...]] = {
    "de": (
        (r" |^Ge\w+e$|(?:ehäuse|ebäude|ewinde|etriebe|äse|prung|chwung|pion)$", None),
        (r"(?:[bgkpt]le|ce|dge|[cC]ache|[lL]ine|ookie)$", None),  # English loans
        (r"(?:(?:[^\Waeiouy]|[äöü]|au|ei|eu|ie)[^\Waeiouy]e|[lr]age|gabe|ine|rie)$", r"\g<0>n"),
        (r"(?:ung|heit|keit|schaft|ion|tät|enz|tur|tei)$", r"\g<0>en"),
        (r"e[lnr]$", r"\g<0>"),
    ),
    "fr": (
        (r"^(?!\w+(?:$| (?:de |d['’]|à |en )))|^\w+(?:al|ail|[^e]au|eu|ou)\b", None),
        (r"^\w+[sxz]\b", r"\g<0>"),
        (r"^\w+eau\b", r"\g<0>x"),
        (r"^\w+", r"\g<0>s"),
    ),
}
_SINGULAR_ARTICLES = {
    "de": r"(?:d(?:as|e[mnrs])|k?ein(?:e[mnrs]?)?)(?: (?-i:[a-zäöü])\w+en?)?",
    "fr": r"l[ea']|l’|une?|du|au",
}


def plural_of(noun: str, language: str) -> str | None:
    for pattern, plural in _RULES.get(language, ()):
        if re.search(pattern, noun):
            return plural and re.sub(pattern, plural, noun, count=1)
    return None


def is_only_singular(noun: str, output: str, language: str) -> bool:
    """Whether an output has a noun only as the glossary spells it, with no sign of a plural."""
    if language in _UNMARKED:
        return False
    bare = rf"{re.escape(noun)}(?![\w-])"
    plural = plural_of(noun, language)
    if plural == noun:  # Then only an article tells.
        bare = rf"\b(?:{_SINGULAR_ARTICLES[language]})(?: |(?<=['’])){bare}"
    elif plural and plural.lower() in output.lower():
        return False
    if language == "de":  # The genitive's ending is no plural.
        bare += rf"|\b(?:des|k?eines) (?:\w+en )?{re.escape(noun)}e?s\b"
    return bool(re.search(bare, output, re.I))
