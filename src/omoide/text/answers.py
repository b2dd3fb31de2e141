"""Whether an answer is right, as SQuAD (Rajpurkar et al. 2016) and DPR judge it."""

import re
import string
import unicodedata
from collections.abc import Iterable

import regex

from omoide.text.segmentation.terms import UNSPACED

_PUNCTUATION = dict.fromkeys(map(ord, string.punctuation))
_ARTICLE = re.compile(r"\b(a|an|the)\b")
# DPR's tokens, except that a script without spaces has one for each character.
_TOKEN = regex.compile(rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]+|[^\p{{Z}}\p{{C}}]", regex.V1)


def is_exact_match(answer: str | None, references: Iterable[str]) -> bool:
    return answer is not None and _normalised(answer) in map(_normalised, references)


def holds_answer(text: str, references: Iterable[str]) -> bool:
    tokens = spaced_tokens(text)
    return any(spaced_tokens(reference) in tokens for reference in references)


def _normalised(text: str) -> list[str]:
    return _ARTICLE.sub(" ", text.lower().translate(_PUNCTUATION)).split()


def spaced_tokens(text: str) -> str:
    """A text's tokens between spaces, so that a test for a substring compares whole tokens."""
    return f" {' '.join(_TOKEN.findall(unicodedata.normalize('NFD', text).lower()))} "
