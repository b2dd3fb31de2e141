"""Reading a glossary."""

import logging
from collections import Counter
from pathlib import Path

from omoide.core.entries import Languages, Pair, Sides, Skipped
from omoide.core.errors import InputError
from omoide.formats.pairs import declared_languages, read_pairs
from omoide.text.checks.glossary import Glossary

_UNAPPROVED = "deprecated", "needs review", "draft", "fuzzy"
_NO_TERMS = (
    "above the header",
    "other sheet",
    "hidden sheet",
    "sheet in another language",
    "doubtful",
)


def read_glossary(path: Path, languages: Sides) -> Glossary:
    its_own = declared_languages(path, *languages)
    source, target = languages[0] or its_own[0] or "en", languages[1] or its_own[1]
    units = list(read_pairs(path, Languages(source, target) if target else None))
    pairs = [(unit.source, unit.target) for unit in units if isinstance(unit, Pair)]
    reasons = Counter(unit.reason for unit in units if isinstance(unit, Skipped))
    unapproved = sum(reasons.pop(reason, 0) for reason in _UNAPPROVED)
    lacking = sum(count for reason, count in reasons.items() if reason not in _NO_TERMS)
    remedy = "a name that is never translated stands in both columns"
    if not (pairs or unapproved):
        raise InputError(f"{path} holds no term with a translation; {remedy}.")
    warn = logging.getLogger(__name__).warning
    if lacking:
        warn("Terms of %s that lack a translation are ignored (%d); %s.", path, lacking, remedy)
    if unapproved:
        warn("Terms of %s that are forbidden or not approved are ignored (%d).", path, unapproved)
    return Glossary(pairs, source, target or "")
