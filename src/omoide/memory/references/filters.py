"""Leaving out the units of a catalog that would mislead as translations."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, islice

from omoide.core.entries import Pair
from omoide.text.languages import base
from omoide.text.segmentation.sentences import LONGEST_ENTRY
from omoide.text.syntax.validity import mismatches

# Credits, and the settings that toolkits have translators choose, such as "default:LTR".
_NO_TEXT = re.compile(r"(?i:translators?[-_ ]credits)|Your (names|emails)|[a-z]+:\S+|_: (?s:.*)")
_INLINE_CONTEXT = re.compile(r"([A-Za-z][\w -]*)\|([^|]+)")  # GLib's "keyboard label|Space"
_LONGEST_COPY = 3  # words; a longer target that equals its source was left untranslated
_ISO_CODES = "iso"  # the project of the catalogs iso_639, iso_3166…
_SAMPLE = 200  # pairs, from which a list of names is recognised


def translations(pairs: Iterable[Pair], project: str, source_language: str) -> Iterator[Pair]:
    """The pairs that translate a text.

    A list of names gives only countries and major languages, since "Male", "Even" and "Reading"
    are also the names of minor languages and of towns.
    """
    rest = iter(pairs)
    sample = list(islice(rest, _SAMPLE))
    copies = sum(pair.source == pair.target for pair in sample)
    is_names = project == _ISO_CODES or copies > _SAMPLE / 2
    for pair in map(_with_context, chain(sample, rest)):
        if _is_translation(pair) and (not is_names or pair.source in _known_names(source_language)):
            yield pair


def _with_context(pair: Pair) -> Pair:
    inline = "|" not in pair.target and _INLINE_CONTEXT.fullmatch(pair.source)
    return replace(pair, context=inline[1], source=inline[2]) if inline else pair


def _is_translation(pair: Pair) -> bool:
    source, target = pair.source.strip(), pair.target.strip()
    return (
        max(len(source), len(target)) <= LONGEST_ENTRY
        and any(map(str.isalpha, source))
        and not _NO_TEXT.fullmatch(source)
        and not (source == target and len(source.split()) > _LONGEST_COPY)
        and not mismatches(source, target)
    )


@cache
def _known_names(language: str) -> frozenset[str]:
    """CLDR's names for countries, and for the languages that have a code of two letters."""
    from babel import Locale, UnknownLocaleError

    try:
        locale = Locale(base(language))
    except UnknownLocaleError:
        return frozenset()
    names = chain(locale.languages.items(), locale.territories.items())
    return frozenset(name for code, name in names if len(code) == 2)
