"""How good are the translations of a split, and does their confidence point to the bad ones?

    python -m benchmarks.meaning.quality wagtail-en-de --split test --checkout OLD --save old.jsonl
    python -m benchmarks.meaning.quality wagtail-en-de --split test --against old.jsonl

A corpus's `train` split is its memory. A label has one to three words, and a bad output has a
sentence chrF under 40. Intervals are 95%, by a paired bootstrap.
"""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from sacrebleu import BLEU, CHRF
from scipy.stats import spearmanr

from benchmarks.data import corpora
from benchmarks.harness.runs import bleu_draws, resampled, with_interval
from benchmarks.meaning import systems
from benchmarks.meaning.counting import in_lowest_third, share
from benchmarks.meaning.systems import Output
from omoide.text.syntax.validity import mismatches

BAD_CHRF = 40
LONGEST_LABEL = 3


def sentence_chrf(outputs: Sequence[Output], references: Sequence[str]) -> np.ndarray:
    chrf, pairs = CHRF(), zip(outputs, references, strict=True)
    return np.array([chrf.sentence_score(each.text, [wanted]).score for each, wanted in pairs])


def scores(outputs: Sequence[Output], references: list[str]) -> dict[str, np.ndarray]:
    """Each score, followed by its bootstrap resamples."""
    texts, chrf = [each.text for each in outputs], sentence_chrf(outputs, references)
    return {
        "BLEU": bleu_draws(BLEU(force=True), texts, references),
        "chrF": bleu_draws(CHRF(), texts, references),
        "mean sentence chrF": resampled(chrf, lambda total: total / len(chrf)),
        "bad": resampled(chrf < BAD_CHRF, float),
    }


def print_scores(
    name: str, outputs: Sequence[Output], baseline: Sequence[Output], references: list[str]
) -> None:
    ours = scores(outputs, references)
    line = "  ".join(f"{score} {round(draws[0], 1):g}" for score, draws in ours.items())
    print(f"  {len(outputs):5} {name:8}{line}")
    if baseline:
        theirs = scores(baseline, references)
        gains = (f"{each} {with_interval(ours[each] - theirs[each], '+.1f')}" for each in ours)
        print(f"{'gain':>12}   ", "  ".join(gains))


def print_signs(outputs: Sequence[Output], references: list[str]) -> None:
    """What tells a reader that an output is bad."""
    chrf = sentence_chrf(outputs, references)
    is_bad, is_warned = chrf < BAD_CHRF, np.array([bool(each.warnings) for each in outputs])
    broken = sum(bool(mismatches(each.source, each.text)) for each in outputs)
    print(
        f"  warnings: {share(is_warned[is_bad].sum(), is_bad.sum())} bad outputs, "
        f"{share(is_warned[~is_bad].sum(), (~is_bad).sum())} others; {broken} broken placeholders"
    )
    if None not in (confidences := [each.confidence for each in outputs]):
        found = share(in_lowest_third(confidences, is_bad), is_bad.sum())
        print(
            f"  confidence: {found} bad outputs in the lowest third; "
            f"rank correlation with chrF {spearmanr(confidences, chrf).statistic:.2f}"
        )


def report(
    name: str, outputs: Sequence[Output], baseline: Sequence[Output], references: list[str]
) -> None:
    print(name)
    print_scores("texts", outputs, baseline, references)
    is_label = [len(each.source.split()) <= LONGEST_LABEL for each in outputs]
    if any(is_label):
        parts = (list(compress(each, is_label)) for each in (outputs, baseline, references))
        print_scores("labels", *parts)
    print_signs(outputs, references)


def main() -> None:
    parser = systems.parser(__doc__)
    parser.add_argument("corpus", nargs="*", default=corpora.catalogs(*corpora.CATALOGS))
    parser.add_argument("--split", default="dev")
    parser.add_argument("--lines", type=int, help="only the first of the split")
    parser.add_argument("--against", type=Path, metavar="FILE", help="a baseline's saved outputs")
    parser.add_argument("--show", action="store_true", help="print the bad outputs")
    arguments = parser.parse_args()
    against = arguments.against and systems.Saved(arguments.against)  # before --save empties it
    system = systems.chosen(arguments)
    all_outputs, all_baseline, all_references = [], [], []
    for corpus in arguments.corpus:
        pairs = corpora.pairs(arguments.data, corpus, arguments.split)[: arguments.lines]
        texts, references = [pair.source for pair in pairs], [pair.target for pair in pairs]
        baseline = against.translate(corpus, texts) if against else []
        outputs = system.translate(corpus, texts)
        report(corpus, outputs, baseline, references)
        if arguments.show:
            is_bad = sentence_chrf(outputs, references) < BAD_CHRF
            for each, wanted in compress(zip(outputs, references, strict=True), is_bad):
                print(f"    {each.source!r} → {each.text!r}, not {wanted!r}", each.confidence)
        all_outputs += outputs
        all_baseline += baseline
        all_references += references
    if len(arguments.corpus) > 1:
        report("all", all_outputs, all_baseline, all_references)


if __name__ == "__main__":
    main()
