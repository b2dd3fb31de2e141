"""Metavariables: words in angle brackets that are no tags, as in `--output <file>`."""

import re

from omoide.text.syntax.base import Placeholder
from omoide.text.syntax.placeholders import find_placeholders

_METAVARIABLE = re.compile(r"<[^\W\d_][\w.-]*+>")
# Its translation may have several words.
BRACKETED = re.compile(r"<[^\W\d_][\w .'’-]{0,60}+>")


def find_metavariables(text: str) -> list[Placeholder]:
    found = find_placeholders(text) if "<" in text else []
    return [each for each in found if each.role == "literal" and _METAVARIABLE.fullmatch(each.text)]


def counterparts(source: str, target: str) -> dict[str, str]:
    """What a target has for each of its source's metavariables, as far as that can be told.

    Those that it does not copy are paired in the order in which they first appear.
    """
    ours = dict.fromkeys(each.text for each in find_metavariables(source))
    before, after = (dict.fromkeys(BRACKETED.findall(text)) for text in (source, target))
    kept = {each: each for each in ours if each in after}
    lost, new = [x for x in before if x not in after], [x for x in after if x not in before]
    changed = zip(lost, new, strict=True) if len(lost) == len(new) else ()
    return kept | {old: its for old, its in changed if old in ours and is_plain(its)}


def with_source_metavariables(source: str, target: str) -> str:
    """The target with `<file>` for `<Datei>`, so that masking gives both one mask token."""
    if "<" not in target:
        return target
    originals = {new: old for old, new in counterparts(source, target).items()}
    return BRACKETED.sub(lambda found: originals.get(found[0], found[0]), target)


def is_plain(bracketed: str) -> bool:
    """Whether a text is a bracketed phrase that no program would take for a tag or an argument."""
    found = find_placeholders(bracketed)
    return bool(BRACKETED.fullmatch(bracketed)) and all(each.role == "literal" for each in found)
