"""Stricter masking, for retrying a sentence whose translation lost a name, term or number."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import regex

from omoide.text.checks.glossary import Glossary, Mention
from omoide.text.checks.literals import NUMBER
from omoide.text.checks.masking import Masked, Writes, mask
from omoide.text.verbs.english import Use

_UNCOUNTABLE = re.compile(r"(\D)\1{3}")  # A model that copies XXXX loses count.


class MaskLevel(Enum):
    NONE = auto()
    NAMES = auto()  # Lost terms are translated in the source, and lost names are masked.
    ALL = auto()  # All terms but verbs, and lost numbers, are masked too, so none is inflected.


def mask_at_level(
    text: str, writes: Writes, level: MaskLevel, lost: Sequence[str], glossary: Glossary | None
) -> Masked:
    """Mask a sentence at some level. `lost` has the texts that an earlier attempt lacked."""
    if level is MaskLevel.NONE:
        return mask(text, writes)
    mentions = glossary.mentions(text) if glossary else []
    wanted = [each for each in mentions if each.term.source in lost or level is MaskLevel.ALL]
    edits = (
        [edit for each in wanted for edit in _edits(text, each, level, glossary)]
        if glossary
        else []
    )
    text, spans = _with_targets(text, edits)
    words = regex.finditer(r"[\p{L}\p{M}\p{N}]+", text)
    spans += [w.span() for w in words if not all(map(writes, w[0])) or _UNCOUNTABLE.search(w[0])]
    terms = {each.term.source for each in mentions}
    for name in lost:
        if not name.isdigit() and name not in terms:
            spans += [match.span() for match in re.finditer(re.escape(name), text)]
    if level is MaskLevel.ALL and any(map(str.isdigit, lost)):
        spans += [number.span() for number in NUMBER.finditer(text)]
    return mask(text, writes, spans)


class _Edit(NamedTuple):
    start: int
    end: int
    text: str
    is_masked: bool = False


def _with_targets(text: str, edits: Sequence[_Edit]) -> tuple[str, list[tuple[int, int]]]:
    """Write the terms' targets into a source. The offsets are of those that are to be masked."""
    written, spans, done = "", [], 0
    for edit in sorted(edits):
        if edit.start < done:  # A term takes the place of a verb that has moved.
            written = written[: edit.start - done]
        written += text[done : edit.start]
        spans += [(len(written), len(written) + len(edit.text))] * edit.is_masked
        written += edit.text
        done = edit.end
    return written + text[done:], spans


def _edits(text: str, mention: Mention, level: MaskLevel, glossary: Glossary) -> list[_Edit]:
    start, end, term, clause = mention.start, mention.end, mention.term, mention.clause
    if not term.verbs or term.use is Use.UNKNOWN:  # Then no form of a verb is known to fit.
        is_masked = term.is_name or (level is MaskLevel.ALL and not term.use.is_verb)
        noun = glossary.noun_for(mention)
        return [_Edit(start, end, noun, is_masked)] if noun else []
    # A verb is never masked, since it could not be inflected. The later retry words it otherwise.
    wordings = term.verbs[0].wordings(term.use, clause)
    in_place, at_end = wordings[-1 if level is MaskLevel.ALL else 0]
    if term.use is Use.PROHIBITION:  # The wording stands for "do not" too.
        start -= len(clause.before) - clause.before.rindex("do")
    last = end + clause.rest
    if end == last:
        in_place, at_end = f"{in_place} {at_end}".strip(), ""
    elif not in_place:  # The next word takes the verb's place, and any capital.
        in_place, end = text[end + 1 : end + 2], end + 2
    if text[start].isupper():
        in_place = in_place[:1].upper() + in_place[1:]
    return [_Edit(start, end, in_place), *[_Edit(last, last, f" {at_end}")] * bool(at_end)]
