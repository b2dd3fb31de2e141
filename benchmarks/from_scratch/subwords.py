"""BLEU of one small Transformer, trained for equal steps on each segmentation of its targets.

    python -m benchmarks.from_scratch.subwords multi30k-en-de tanaka-en-ja --workers 2

Intervals are 95%, over test sentences; the row with another seed shows what training adds to that.
"""

from argparse import Namespace
from functools import partial
from pathlib import Path

from sacrebleu import BLEU

from benchmarks.data import corpora
from benchmarks.harness.runs import (
    bleu_draws,
    by_workers,
    cached,
    memory_of,
    report_of,
    trained,
    with_interval,
)
from omoide import Memory, Translator
from omoide.cli.output.display import print_table

SEGMENTERS = {"": "dpe dropout=0", "no source": "dpe dropout=0 source=false"}
# The options of `transformer`, its segmenter and its seed. No run is long enough to need dropout.
SYSTEMS = {
    "BPE": ("segmentation=bpe", "", 0),
    "BPE-dropout": ("segmentation=bpe-dropout target_dropout=0.05", "", 0),
    "BPE, sources resampled": ("source_dropout=0.05", "", 0),
    "DPE, sources resampled": ("segmentation=dpe", "", 0),
    "DPE, segmented again": ("segmentation=dpe resegment=true", "", 0),
    "DPE with no source": ("segmentation=dpe", "no source", 0),
    "BPE, another seed": ("segmentation=bpe", "", 1),
}
CONTROL = "BPE, sources resampled"


def memory(corpus: str, data: Path) -> Memory:
    pairs = partial(corpora.pairs, data, corpus, "train")
    return memory_of(corpus, languages(corpus), lambda: ((p.source, p.target) for p in pairs()))


def languages(corpus: str) -> tuple[str, str]:
    return "en", corpus[-2:]


def segmenter(corpus: str, kind: str, args: Namespace) -> Path:
    return trained(SEGMENTERS[kind], [memory(corpus, args.data)], steps=args.segmenter_steps)


def measured(args: Namespace, job: tuple[str, str]) -> dict:
    corpus, system = job
    if system in SEGMENTERS:
        return report_of(segmenter(corpus, system, args))
    options, kind, seed = SYSTEMS[system]
    start = segmenter(corpus, kind, args)
    line, memories = f"transformer dropout=0 {options}", [memory(corpus, args.data)]
    folder = trained(line, memories, model=start, steps=args.steps, seed=seed)
    sources = [pair.source for pair in corpora.pairs(args.data, corpus, args.split)]

    def translated() -> list[str]:
        translator = Translator(model=folder, beam=4, raw=True)
        return [each.text for each in translator.translate_many(sources)]

    return report_of(folder) | {
        "texts": cached(folder.parent / f"{folder.name}-{args.split}", translated)
    }


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--split", default="test")
    parser.add_argument("--steps", type=int, default=1800)
    parser.add_argument("--segmenter-steps", type=int, default=900)
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()
    jobs = [(corpus, each) for each in [*SEGMENTERS, *SYSTEMS] for corpus in args.corpora]
    results = dict(zip(jobs, by_workers(partial(measured, args), jobs, args.workers), strict=True))
    for corpus in args.corpora:
        references = [pair.target for pair in corpora.pairs(args.data, corpus, args.split)]
        bleu = BLEU(force=True)  # Tanaka's Japanese has spaces between its words.
        scores = {s: bleu_draws(bleu, results[corpus, s]["texts"], references) for s in SYSTEMS}
        table = [[corpus, "BLEU", f"Gain on {CONTROL}", "Development bits a character"]]
        for system, score in scores.items():
            gain = with_interval(score - scores[CONTROL], "+.1f")
            table += [[system, with_interval(score), gain, f"{results[corpus, system]['dev']:.3f}"]]
        table += [
            [f"Segmenter {k}", "", "", f"{results[corpus, k]['dev']:.3f}"] for k in SEGMENTERS
        ]
        print_table(table, numbers=True)


if __name__ == "__main__":
    main()
