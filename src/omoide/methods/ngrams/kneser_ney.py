"""Interpolated modified Kneser-Ney: Chen and Goodman (1998), as KenLM estimates it
(Heafield, Pouzyrevsky, Clark and Koehn, 2013).

    a(g)   = its count, if g has the highest order or starts a sentence;
             else the number of distinct tokens seen before it
    u(w|h) = (a(hw) − D(a(hw))) / Σᵥ a(hv)
    γ(h)   = 1 − Σᵥ u(v|h), over the successors that pruning keeps
    p(w|h) = u(w|h) + γ(h) · p(w|h′), down to a uniform distribution
"""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from omoide.core.errors import InputError
from omoide.methods.ngrams.backoff import Ids, Level, NgramModel, joined

HIGHEST_ORDER = 10
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)

Discounts = tuple[float, float, float]  # for adjusted counts of 1, 2, and 3 or more


@dataclass(frozen=True)
class _Counted:
    """The distinct n-grams of one order."""

    keys: Ids  # as in a `Level`
    counts: Ids
    suffixes: Ids  # the row of each without its oldest token, one order down
    starts_sentence: NDArray[np.bool_]


def estimate(
    sentences: Iterable[Sequence[int]],
    vocabulary: int,
    order: int,
    prune: Sequence[int] = (),
    discounts: Discounts | None = None,
    quiet: bool = False,
) -> NgramModel:
    """A model of sentences that have their end tokens.

    N-grams whose count is at most `prune[n − 1]` are dropped. The last threshold holds on.
    """
    thresholds = check_options(order, prune)
    tokens, width = joined(sentences, vocabulary), vocabulary + 1
    if not (tokens != vocabulary).any():
        raise InputError("There is no text to count; give at least one sentence.")
    orders = _count(tokens, width, order)

    levels: list[Level] = []
    unestimated: list[str] = []
    lower_probs, lower_rows = np.array([1 / vocabulary]), np.zeros(1, np.int64)
    for n, grams in enumerate(orders, 1):
        adjusted = grams.counts
        if n < order:
            predecessors = np.bincount(orders[n].suffixes, minlength=len(adjusted))
            adjusted = np.where(grams.starts_sentence, adjusted, predecessors)
        its_own = discounts or _discounts(adjusted)
        unestimated += [] if its_own else [f"{n}-grams"]
        discount = np.array([0, *(its_own or FALLBACK_DISCOUNTS)])[adjusted.clip(max=3)]
        kept = (grams.counts > thresholds[n - 1]) | (n == 1)
        contexts, context_count = grams.keys // width, len(lower_probs)

        totals = np.bincount(contexts, adjusted, context_count)
        own = kept * (adjusted - discount) / totals[contexts]
        gammas = 1 - np.bincount(contexts, own, context_count)
        probs = own + gammas[contexts] * lower_probs[grams.suffixes]

        if levels:
            levels[-1] = replace(levels[-1], backoffs=np.log10(gammas[lower_rows >= 0]))
        keys = lower_rows[contexts] * width + grams.keys % width
        levels.append(Level(keys[kept], np.log10(probs[kept]), np.zeros(kept.sum())))
        lower_probs, lower_rows = probs, np.where(kept, kept.cumsum() - 1, -1)
    if unestimated and not quiet:
        logging.getLogger(__name__).warning(
            "The text is too small or too repetitive to estimate the discounts of %s; "
            "using 0.5, 1 and 1.5.",
            ", ".join(unestimated),
        )
    levels[0].log_probs[vocabulary] = 0
    return NgramModel(levels)


def check_options(order: int, prune: Sequence[int]) -> list[int]:
    """Check the order and the thresholds, and return a pruning threshold for each order."""
    if not 1 <= order <= HIGHEST_ORDER:
        raise InputError(f"The order is {order}; choose one from 1 to {HIGHEST_ORDER}.")
    thresholds = list(prune) or [0]
    if thresholds[0] != 0 or thresholds != sorted(thresholds) or len(thresholds) > order:
        raise InputError(
            f"The pruning thresholds are {','.join(map(str, prune))}; give at most one for each "
            "order, starting at 0 and never falling, such as 0,0,1."
        )
    return thresholds + thresholds[-1:] * (order - len(thresholds))


def _count(tokens: Ids, width: int, order: int) -> list[_Counted]:
    is_start, places = tokens == width - 1, np.arange(len(tokens))
    depths = places - np.maximum.accumulate(places * is_start)  # within each sentence
    counts = np.bincount(tokens[~is_start], minlength=width)
    orders = [_Counted(np.arange(width), counts, np.zeros(width, np.int64), np.zeros(width, bool))]
    rows = tokens.copy()  # of the n-gram that ends at each place
    for n in range(2, order + 1):
        ends = np.flatnonzero(depths >= n - 1)
        keys, firsts, inverse, counts = np.unique(
            rows[ends - 1] * width + tokens[ends],
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        orders.append(_Counted(keys, counts, rows[ends[firsts]], depths[ends[firsts]] == n - 1))
        rows[ends] = inverse
    return orders


def _discounts(adjusted: Ids) -> Discounts | None:
    """Dₖ = k − (k + 1) · Y · tₖ₊₁ / tₖ; tₖ n-grams have the count k; Y = t₁ / (t₁ + 2t₂)."""
    t = np.bincount(adjusted.clip(max=5), minlength=6)
    if t[1:4].all():
        y = t[1] / (t[1] + 2 * t[2])
        one, two, more = (float(k - (k + 1) * y * t[k + 1] / t[k]) for k in (1, 2, 3))
        if min(one, two, more) > 0:
            return one, two, more
    return None
