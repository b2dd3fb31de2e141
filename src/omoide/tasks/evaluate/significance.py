"""Significance tests between two systems, by the paired bootstrap of Koehn (2004)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

from sacrebleu.metrics.base import Metric
from sacrebleu.significance import PairedTest, Result

from omoide.tasks.evaluate.translation import Evaluation

LEVEL = 0.05
FEWEST_SENTENCES = 30  # Resamples of fewer are so alike that any difference looks certain.
RESAMPLES = 1000
_MOST_DRAWS = 10_000_000  # sacrebleu holds all its resamples at once, at 80 bytes a sentence.

Verdict = Literal["better", "worse", "unclear", "too few"]


@dataclass(frozen=True)
class Difference:
    gain: float  # the system's score less the baseline's
    p_value: float


@dataclass(frozen=True)
class Comparison:
    system: str
    baseline: str
    bleu: Difference
    chrf: Difference
    verdict: Verdict  # by BLEU
    signature: str


def compare(
    system: Evaluation, baseline: Evaluation, references: Sequence[str], metrics: Sequence[Metric]
) -> Comparison:
    """`metrics` are BLEU and chrF."""
    signatures, scores = PairedTest(
        [(each.system, [output.text for output in each.outputs]) for each in (baseline, system)],
        {type(metric).__name__: metric for metric in metrics},
        [references],
        test_type="bs",
        n_samples=max(100, min(RESAMPLES, _MOST_DRAWS // len(references))),
    )()
    bleu, chrf = (_difference(*cast(list[Result], scores[name])) for name in signatures)
    verdict = _verdict(bleu, len(references))
    return Comparison(system.system, baseline.system, bleu, chrf, verdict, str(signatures["BLEU"]))


def _difference(baseline: Result, system: Result) -> Difference:
    gain = system.score - baseline.score
    assert system.p_value is not None
    # sacrebleu gives a system its smallest p against an identical one.
    return Difference(round(gain, 2), round(system.p_value, 4) if gain else 1.0)


def _verdict(difference: Difference, sentences: int) -> Verdict:
    if sentences < FEWEST_SENTENCES:
        return "too few"
    if difference.p_value >= LEVEL:
        return "unclear"
    return "better" if difference.gain > 0 else "worse"
