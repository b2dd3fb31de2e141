"""Reading a glossary."""

import logging
from pathlib import Path

from omoide.core.entries import Languages, Pair, Sides
from omoide.core.errors import InputError
from omoide.formats.pairs import declared_languages, read_pairs
from omoide.text.glossary import Glossary


def read_glossary(path: Path, languages: Sides) -> Glossary:
    its_own = declared_languages(path, *languages)
    source, target = languages[0] or its_own[0] or "en", languages[1] or its_own[1]
    units = list(read_pairs(path, Languages(source, target) if target else None))
    pairs = [(unit.source, unit.target) for unit in units if isinstance(unit, Pair)]
    remedy = "a name that is never translated stands in both columns"
    if not pairs:
        raise InputError(f"{path} holds no term with a translation; {remedy}.")
    if skipped := len(units) - len(pairs):
        logging.getLogger(__name__).warning(
            "Terms of %s that lack a translation are ignored (%d); %s.", path, skipped, remedy
        )
    return Glossary(pairs, source)
