"""Giving the selects of a pattern the plural categories of another language."""

import re

from omoide.core.results import Request
from omoide.formats.catalogs.plural_forms import cardinal_forms, ordinal_categories
from omoide.formats.fluent.patterns import Pattern, Select, VariantPath, resolved
from omoide.text.syntax.plurals import CATEGORIES, count_placeholder

_NUMBER = re.compile(r"-?[\d.]+")
_COUNT = re.compile(r"(?:NUMBER\()?(\$[\w-]+)")


def for_language(
    pattern: Pattern, language: str, counts: dict[VariantPath, Request], path: VariantPath = ()
) -> Pattern:
    """Return the source texts in the translation's shape. Plurals' requests go in `counts`."""
    if isinstance(pattern, str):
        return pattern
    variants, default = dict(pattern.variants), pattern.default
    named = {key: each for key, each in variants.items() if not _NUMBER.fullmatch(key)}
    variable = _COUNT.match(pattern.selector)
    if variable and default in named and named.keys() <= set(CATEGORIES):
        named.setdefault("other", named[default])
        variants, default = {k: v for k, v in variants.items() if k not in named}, "other"
        if '"ordinal"' in pattern.selector:
            variants |= {
                key: named.get(key, named["other"]) for key in ordinal_categories(language)
            }
        else:
            texts = {key: resolved(each) for key, each in named.items()}
            for key, (origin, request) in cardinal_forms(texts, language).items():
                variants[key] = named[origin]
                shown = count_placeholder(request.text)
                if shown and variable[1] in shown.text:
                    counts[(*path, key)] = request
    shaped = {k: for_language(v, language, counts, (*path, k)) for k, v in variants.items()}
    return Select(pattern.selector, shaped, default)
