"""Stricter masking, for retrying a sentence whose translation lost a name, term or number."""

import re
from collections.abc import Sequence
from enum import Enum, auto

import regex

from omoide.text.checks.glossary import Glossary
from omoide.text.checks.literals import NUMBER
from omoide.text.checks.masking import Masked, Writes, mask

_UNCOUNTABLE = re.compile(r"(\D)\1{3}")  # A model that copies XXXX loses count.


class MaskLevel(Enum):
    NONE = auto()
    NAMES = auto()  # Lost terms are translated in the source, and lost names are masked.
    ALL = auto()  # All terms and lost numbers are masked too, so none is inflected.


def mask_at_level(
    text: str, writes: Writes, level: MaskLevel, lost: Sequence[str], glossary: Glossary | None
) -> Masked:
    """Mask a sentence at some level. `lost` has the texts that an earlier attempt lacked."""
    if level is MaskLevel.NONE:
        return mask(text, writes)
    spans, shift = [], 0
    for mention in glossary.mentions(text) if glossary else ():
        start, end, term = mention.start + shift, mention.end + shift, mention.term
        if term.source in lost or level is MaskLevel.ALL:
            target = term.targets[0]
            text = text[:start] + target + text[end:]
            shift += len(target) - (end - start)
            if term.is_name or level is MaskLevel.ALL:
                spans.append((start, start + len(target)))
    words = regex.finditer(r"[\p{L}\p{M}\p{N}]+", text)
    spans += [w.span() for w in words if not all(map(writes, w[0])) or _UNCOUNTABLE.search(w[0])]
    terms = {term.source for term in glossary.terms_in(text)} if glossary else set()
    for name in lost:
        if not name.isdigit() and name not in terms:
            spans += [match.span() for match in re.finditer(re.escape(name), text)]
    if level is MaskLevel.ALL and any(map(str.isdigit, lost)):
        spans += [number.span() for number in NUMBER.finditer(text)]
    return mask(text, writes, spans)
