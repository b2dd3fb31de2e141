"""How well a system's confidence ranks its translations, judged by their sentence chrF."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import StatisticsError, correlation, fmean
from typing import NamedTuple

import numpy as np


class Scored(NamedTuple):
    confidence: float
    chrf: float


@dataclass(frozen=True)
class Group:
    """Translations with neighbouring confidences."""

    sentences: int
    lowest: float
    highest: float
    sentence_chrf: float

    @classmethod
    def of(cls, members: Sequence[Scored]) -> "Group":
        confidences, chrfs = zip(*members, strict=True)
        return cls(len(members), min(confidences), max(confidences), round(fmean(chrfs), 2))


@dataclass(frozen=True)
class Threshold:
    """What a minimum confidence would do. A group is None if it has no translation."""

    minimum: float
    kept: Group | None
    withheld: Group | None


@dataclass(frozen=True)
class ConfidenceScore:
    mean: float
    # These two leave out exact matches, which are no estimates.
    spearman: float | None  # with sentence chrF; None where either does not vary
    thirds: list[Group]  # least confident first; none for under three translations
    threshold: Threshold | None


def score_confidence(scored: Sequence[Scored], minimum: float = 0.0) -> ConfidenceScore:
    # Ties stay in the test's order, since sorting them by chrF would flatter the ranking.
    ranked = sorted((each for each in scored if each.confidence < 1), key=lambda s: s.confidence)
    cuts = pairwise(len(ranked) * third // 3 for third in range(4))
    return ConfidenceScore(
        round(fmean(each.confidence for each in scored), 4),
        _spearman(ranked),
        [Group.of(ranked[start:end]) for start, end in cuts if len(ranked) >= 3],
        _threshold(scored, minimum) if minimum else None,
    )


def _threshold(scored: Sequence[Scored], minimum: float) -> Threshold:
    kept = [each for each in scored if each.confidence >= minimum]
    withheld = [each for each in scored if each.confidence < minimum]
    return Threshold(minimum, *(Group.of(each) if each else None for each in (kept, withheld)))


def _spearman(scored: Sequence[Scored]) -> float | None:
    confidences, chrfs = [s.confidence for s in scored], [s.chrf for s in scored]
    try:
        return round(correlation(_ranks(confidences), _ranks(chrfs)), 4)
    except StatisticsError:
        return None


def _ranks(values: Sequence[float]) -> list[float]:
    """Equal values share the mean of their ranks."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return list(map(float, (counts.cumsum() - (counts - 1) / 2)[places]))
