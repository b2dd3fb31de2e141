"""Tag projection: finding the span of a translation that answers to a span of its source.

After Hanneman and Dinu (2020), with a score like Zenkel et al.'s (2021) inside-outside one: a span
gains by the links that join it to the source's span, and loses by each word that has none. The
weights maximise the likelihood of the right span, on dev sentences with a word or a phrase tagged.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from omoide.text.segmentation.words import WORD
from omoide.text.syntax.inline_tags import TagPair, Untagged
from omoide.text.syntax.placeholders import covered, find_placeholders, identities, replaced

# The weights of a link's features…
ATTENTION, TOKENS, SPELLING, PUNCTUATION = 2.7, 1.3, 2.8, -3.4
# …and of a target word's gain: a p(source span | word) + b Σ p(word | source word) − c.
BACKWARD, FORWARD, WORD_COST, PUNCTUATION_COST = 4.4, 7.1, 5.9, 1.4
NO_SPAN = -3.5  # the score of the case that the translation has no words for the span
MOST_WORDS = 400  # of a translation, since each of its spans is scored

_WORD = re.compile(rf"\b(?:\w|\w*qu)['’](?=\w)|{WORD.pattern}")  # No tag splits French l' or qu'.
_SENTENCE_GAP = re.compile(r"\A|\Z|\n|[.!?。！？][\"'”»“)]*(?=\s|\Z)")

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class TokenLinks(NamedTuple):
    """A soft alignment of two texts' tokens."""

    weights: Floats  # [source tokens, target tokens]
    source_tokens: NDArray[np.int64]  # the token that each character belongs to, or −1
    target_tokens: NDArray[np.int64]


Aligner = Callable[[str, str], TokenLinks | None]  # of a masked source and its masked translation


class Placement(NamedTuple):
    pair: TagPair  # with its offsets in the translation
    confidence: float


def project(source: Untagged, target: str, align: Aligner) -> list[Placement] | None:
    """Place each pair in the translation, or give None if they cannot all nest as they did.

    Inner pairs go first, and of those the surest. A span must hold the pairs and placeholders that
    it held in the source, and no others.
    """
    pairs = source.pairs
    if all(source.text[pair.start : pair.end].strip() == source.text.strip() for pair in pairs):
        return [Placement(replace(pair, start=0, end=len(target)), 1.0) for pair in pairs]
    numbers: dict[str, int] = {}
    ours, theirs = _Words.of(source.text, numbers), _Words.of(target, numbers)
    links = align(ours.masked, theirs.masked) if 0 < len(theirs.texts) <= MOST_WORDS else None
    if links is None:
        return None
    scores = _link_scores(ours, theirs, links)
    backward, forward = _softmax(scores, 0), _softmax(scores, 1)
    insides = [(ours.starts < pair.end) & (ours.ends > pair.start) for pair in pairs]
    costs = np.where(theirs.is_content, WORD_COST, PUNCTUATION_COST)
    gains = [
        BACKWARD * backward[inside].sum(0) + FORWARD * forward[inside].sum(0).clip(max=1) - costs
        for inside in insides
    ]
    ancestors = [_ancestors(pairs, number) for number in range(len(pairs))]
    spans: dict[int, slice] = {}
    placed: dict[int, Placement] = {}
    for number in sorted(range(len(pairs)), key=lambda n: (-len(ancestors[n]), -gains[n].max())):
        required, banned = _constraints(ours, theirs, insides[number])
        for other, span in spans.items():
            (required if number in ancestors[other] else banned)[span] = True
        allowed = _allowed_spans(required, banned)
        for preferred in _like_edges(ours, theirs, insides[number]):
            allowed = allowed & preferred if (allowed & preferred).any() else allowed
        if not allowed.any():
            return None
        span, confidence = _best_span(gains[number], allowed)
        start, end = int(theirs.starts[span.start]), int(theirs.ends[span.stop - 1])
        spans[number] = span
        placed[number] = Placement(replace(pairs[number], start=start, end=end), confidence)
    return [placed[number] for number in range(len(pairs))]


@dataclass(frozen=True)
class _Words:
    """A text's words. A placeholder is one word, spelt as a mask token that both sides share."""

    texts: list[str]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    is_placeholder: Flags
    is_content: Flags  # not punctuation
    starts_sentence: Flags  # for each word, and for the text's end
    masked: str
    masked_spans: list[tuple[int, int]]

    @classmethod
    def of(cls, text: str, numbers: dict[str, int]) -> "_Words":
        """`numbers` has the mask tokens of the placeholders that have been met, and gains more."""
        found = find_placeholders(text)
        tokens = [f"%{numbers.setdefault(name, len(numbers) + 1)}" for name in identities(found)]
        masks = {each[:2]: token for each, token in zip(found, tokens, strict=True)}
        words = _WORD.finditer(covered(text, " ", found))
        spans = sorted([*masks, *(word.span() for word in words)])
        texts = [masks.get(span) or text[slice(*span)] for span in spans]
        starts, ends = np.array(spans, np.int64).reshape(-1, 2).T
        lengths = np.array([*map(len, texts)], np.int64)
        masked_ends = ends + np.cumsum(lengths - (ends - starts))
        starts_sentence = np.zeros(len(spans) + 1, bool)
        gaps = [gap.end() for gap in _SENTENCE_GAP.finditer(covered(text, "x", found))]
        starts_sentence[starts.searchsorted(gaps)] = True
        return cls(
            texts,
            starts,
            ends,
            np.array([span in masks for span in spans], bool),
            np.array([any(map(str.isalnum, word)) for word in texts], bool),
            starts_sentence,
            replaced(text, found, tokens),
            list(zip(masked_ends - lengths, masked_ends, strict=True)),
        )

    def shares(self, tokens: NDArray[np.int64], count: int) -> Floats:
        """Whether each word has a character of each of `count` tokens, as [words, tokens]."""
        shares = np.zeros((len(self.texts), count + 1))  # The last column is for no token.
        for word, (start, end) in enumerate(self.masked_spans):
            shares[word, tokens[start:end]] = 1
        return shares[:, :-1]

    def placeholders(self, among: Flags) -> set[str]:
        return {self.texts[place] for place in np.flatnonzero(among & self.is_placeholder)}


def _link_scores(source: _Words, target: _Words, links: TokenLinks) -> Floats:
    """The log-odds of each link, as [source words, target words]."""
    rows = source.shares(links.source_tokens, links.weights.shape[0])
    columns = target.shares(links.target_tokens, links.weights.shape[1])
    lengths = columns.sum(1).clip(1)
    attention = rows / rows.sum(0).clip(1) @ links.weights @ columns.T / lengths
    ours, theirs = ([*map(_trigrams, side.texts)] for side in (source, target))
    spelling = np.array([[len(a & b) / min(len(a), len(b)) for b in theirs] for a in ours])
    scores: Floats = (
        ATTENTION * np.log(attention + 1e-3)
        + TOKENS * np.log(lengths)
        + SPELLING * spelling
        + PUNCTUATION * (source.is_content[:, None] != target.is_content)
    )
    return scores


def _trigrams(word: str) -> set[str]:
    letters = unicodedata.normalize("NFD", word.lower())
    plain = "".join(c for c in f"  {letters} " if not unicodedata.combining(c))
    return {plain[start : start + 3] for start in range(len(plain) > 3, len(plain) - 2)}


def _softmax(scores: Floats, axis: int) -> Floats:
    weights: Floats = np.exp(scores - scores.max(axis, keepdims=True))
    weights /= weights.sum(axis, keepdims=True)
    return weights


def _ancestors(pairs: Sequence[TagPair], number: int) -> set[int]:
    parent = pairs[number].parent
    return set() if parent is None else {parent, *_ancestors(pairs, parent)}


def _constraints(source: _Words, target: _Words, inside: Flags) -> tuple[Flags, Flags]:
    """The target words that a span must have, and those that it must not."""
    held, others = source.placeholders(inside), source.placeholders(~inside)
    required = np.array([word in held and word not in others for word in target.texts])
    banned = np.array([word in others and word not in held for word in target.texts])
    if inside[source.is_content].all():
        required |= target.is_content
    elif not (inside & source.is_content & ~source.is_placeholder).any():  # as in <b>%s</b>
        banned |= target.is_content & ~target.is_placeholder
    return required, banned


def _sums(values: Floats | Flags) -> Floats:
    """The sum of `values[start:end]`, as [start, end]."""
    totals: Floats = np.append(0.0, np.cumsum(values))
    return totals - totals[:, None]


def _allowed_spans(required: Flags, banned: Flags) -> Flags:
    fits: Flags = (_sums(required) == required.sum()) & (_sums(banned) == 0)
    return np.triu(fits, 1)


def _like_edges(source: _Words, target: _Words, inside: Flags) -> Iterator[Flags]:
    """The spans that are whole sentences, or start and end with a word, if the source's does."""
    first, last = np.flatnonzero(inside)[[0, -1]]
    if source.starts_sentence[first] and source.starts_sentence[last + 1]:
        yield np.outer(target.starts_sentence, target.starts_sentence)
    starts, ends = (target.is_content | ~source.is_content[edge] for edge in (first, last))
    yield np.outer([*starts, False], [False, *ends])


def _best_span(gains: Floats, allowed: Flags) -> tuple[slice, float]:
    """The span with the most gain, and the probability of all that have its best word."""
    scores = np.where(allowed, _sums(gains), -np.inf)
    start, end = map(int, np.unravel_index(scores.argmax(), scores.shape))
    if allowed.sum() == 1:
        return slice(start, end), 1.0
    top, core = max(scores.max(), NO_SPAN), start + gains[start:end].argmax()
    weights = np.exp(scores - top)
    total = weights.sum() + np.exp(NO_SPAN - top)
    return slice(start, end), float(weights[: core + 1, core + 1 :].sum() / total)
