"""Comparing labels apart from how they are presented, and presenting a translation like its label.

"_Open…", "open" and "Open:" are one label, and so are "%s files" and "{count} files".
"""

import re
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from omoide.core.entries import Entry
from omoide.text.languages import base
from omoide.text.segmentation.words import canonical
from omoide.text.syntax.accelerators import (
    find_accelerator,
    insertion,
    pair_without_accelerators,
    without_accelerator,
)
from omoide.text.syntax.placeholders import covered, find_placeholders, replaced
from omoide.text.syntax.respelling import respelt

_ENDINGS = {"...": "…", "…": "…", ":": ":", "：": ":", ".": ".", "。": "."}  # each with its kind
_FULL_WIDTH = "：。"
_ABBREVIATION = re.compile(r"\w{1,3}\.")  # "No." is not "No"
_LONGEST_ACRONYM = 3
_CAPITALISING_NOUNS = {"de", "lb"}


class _Label(NamedTuple):
    body: str
    ending: str  # a final colon, ellipsis or stop

    @classmethod
    def of(cls, text: str) -> "_Label":
        text = text.strip()
        ending = next((each for each in _ENDINGS if text.endswith(each)), "")
        return cls(text.removesuffix(ending).rstrip(), ending)

    @classmethod
    def of_source(cls, text: str) -> "_Label":
        text = " ".join(canonical(text).split())
        return cls(text, "") if _ABBREVIATION.fullmatch(text) else cls.of(text)


def label_of(source: str) -> str:
    """What the spellings of one label have in common."""
    return _folded(_Label.of_source(without_accelerator(source)).body)


def wording_of(source: str, target: str) -> str:
    """What the spellings of one translation of a label have in common."""
    return _folded(_Label.of(canonical(pair_without_accelerators(source, target)[1])).body)


def _folded(text: str) -> str:
    found = [each for each in find_placeholders(text) if each.is_argument]
    return " ".join(replaced(text, found, ["\ufffc"] * len(found)).casefold().split())


def adapted(entry: Entry, text: str, language: str) -> str | None:
    """The target of an entry for the text's label, with the text's case, ending and placeholders.

    None if that cannot be done safely. `language` is the target's.
    """
    plain_source, plain_target = pair_without_accelerators(entry.source, entry.target)
    source, wanted = _Label.of_source(plain_source), _Label.of_source(without_accelerator(text))
    target = _Label.of(re.sub(r" *\n\s*", " ", plain_target))
    if target.ending == "." and not source.ending and len(target.body.split()) < 3:
        target = _Label(target.body + ".", "")  # an abbreviation
    body = _cased(target.body, source.body, wanted.body, language)
    old, new = find_placeholders(source.body), find_placeholders(wanted.body)
    if not body or len(old) != len(new):
        return None
    twin = replaced(wanted.body, new, [each.text for each in old])
    if (body := respelt(replace(entry, source=twin, target=body), wanted.body)) is None:
        return None
    result = _ended(body, target.ending, wanted.ending, language)
    if accelerator := find_accelerator(text):
        place, mark = insertion(result, accelerator, [entry.target])
        result = result[:place] + mark + result[place:]
    return result


def _cased(target: str, source: str, text: str, language: str) -> str | None:
    theirs, ours = (covered(each, " ").strip() for each in (source, text))
    if theirs.isupper() != ours.isupper():
        # Capitals lose the case of a translation's words, and "US" is not "us".
        if theirs.isupper() or len(ours) <= _LONGEST_ACRONYM:
            return None
        found = find_placeholders(target)
        cuts = [0, *(place for each in found for place in (each.start, each.end)), len(target)]
        parts = (target[a:b] for a, b in pairwise(cuts))
        return "".join(part if number % 2 else part.upper() for number, part in enumerate(parts))
    first = re.match(r"[^\W\d_]+", target)
    if first is None or not first[0][1:].islower():  # Names such as "iPod" and "PDF" keep theirs.
        return target
    if text[:1].isupper() and source[:1].islower():
        return target[0].title() + target[1:]
    if text[:1].islower() and source[:1].isupper() and base(language) not in _CAPITALISING_NOUNS:
        return target[0].lower() + target[1:]
    return target


def _ended(body: str, theirs: str, ours: str, language: str) -> str:
    if theirs and theirs in _FULL_WIDTH and _ENDINGS[theirs] == _ENDINGS.get(ours):
        return body + theirs
    if ours == ":" and base(language) == "fr":
        return f"{body}\u00a0:"
    return (body.removesuffix(".") if ours == "." else body) + ours
