"""The languages that the names of a workbook's sheets tell, as "de" or "English-French" do."""

import re
from collections.abc import Sequence
from pathlib import Path

from omoide.core.entries import Sides
from omoide.core.errors import LanguageError
from omoide.formats.tables.headings import read_heading
from omoide.text.languages import base, compatible


def sheet_languages(path: Path, names: Sequence[str], wanted: Sides) -> dict[str, str]:
    """The language that each sheet is translated into, for those whose name tells it."""
    bases = tuple(base(tag) for tag in wanted if tag)
    source = base(wanted[0] or "en")
    named = {name: tag for name in names if (tag := _language(name, bases, source))}
    targets = sorted({tag for tag in named.values() if base(tag) != source})
    is_wanted = wanted[1] and any(base(tag) == base(wanted[1]) for tag in named.values())
    # Beside "Sales", the sheets "IT" and "HR" are departments.
    if not (is_wanted or len(named) == len(names)):
        return {name: tag for name, tag in named.items() if _is_spelt_out(name, bases, tag)}
    if not wanted[1] and not all(compatible(a, b) for a in targets for b in targets):
        raise LanguageError(f"{path} has sheets in {', '.join(targets)}; pass ‹to›.")
    if not wanted[1]:
        return {name: tag for name, tag in named.items() if tag in targets}
    return named if targets else {}


def _language(name: str, bases: tuple[str, ...], source: str) -> str | None:
    """Of a name that is a language, a pair of them, or a title with one at either end."""
    whole = read_heading(name, bases).language
    words = re.findall(r"[^\W_]+", name)
    ends = [read_heading(word, bases).language for word in words[:1] + words[-1:]]
    others = [tag for tag in ends if tag and base(tag) != source]
    if whole and (base(whole) != source or not others):  # "en-fr" also reads as one tag.
        return whole
    wanted = [tag for tag in others if base(tag) in bases]
    return next(iter(wanted or others), None)


def _is_spelt_out(name: str, bases: tuple[str, ...], tag: str) -> bool:
    heading = read_heading(name, bases)
    return heading.language == tag and not heading.bare_code
