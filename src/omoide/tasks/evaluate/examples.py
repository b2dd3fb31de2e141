"""Choosing the best, worst and faulty translations for the HTML report."""

from dataclasses import dataclass

from sacrebleu.metrics.chrf import CHRF

from omoide.core.entries import Pair
from omoide.core.results import Match
from omoide.tasks.evaluate.study import Study
from omoide.tasks.evaluate.translation import SystemOutput

SHOWN = 5  # of each kind


@dataclass(frozen=True)
class ScoredSentence:
    pair: Pair
    match: Match | None
    output: SystemOutput
    chrf: float


@dataclass(frozen=True)
class ReportExamples:
    best: list[ScoredSentence]
    worst: list[ScoredSentence]
    faulty: list[ScoredSentence]


def choose_examples(study: Study) -> ReportExamples:
    """Choose among the featured system's outputs. None is among both the best and the worst."""
    metric = CHRF()
    sentences = zip(study.pairs, study.matches, study.featured.outputs, strict=True)
    scored = [
        ScoredSentence(pair, match, output, metric.sentence_score(output.text, [pair.target]).score)
        for pair, match, output in sentences
    ]
    # An exact match shows what the memory holds, not what the system can do.
    translated = [each for each in scored if not (each.match and each.match.score == 1)]
    ranked = sorted(translated or scored, key=lambda each: (-each.chrf, -len(each.pair.source)))
    middle = (len(ranked) + 1) // 2
    faulty = [each for each in scored if each.output.faults]
    return ReportExamples(
        ranked[:middle][:SHOWN],
        ranked[middle:][::-1][:SHOWN],
        sorted(faulty, key=lambda each: bool(each.output.warnings))[:SHOWN],
    )
