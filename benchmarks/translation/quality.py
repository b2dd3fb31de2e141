"""BLEU and chrF of each system on each corpus, with its `train` split as the memory.

    python -m benchmarks.translation.quality postgres-en-de gcc-en-de libreoffice-en-de
    python -m benchmarks.translation.quality medical-en-de --every 8
    python -m benchmarks.translation.quality ntrex --memory postgres-en-de --systems plain gated
    python -m benchmarks.translation.quality gcc-en-de --model google-t5/t5-base --entries 2000
    python -m benchmarks.translation.quality postgres-en-de --systems raw-int8 raw-float32
    python -m benchmarks.translation.quality gcc-en-de --tuned FOLDER --systems gated tuned-gated

`knn-mt` is tuned on the `dev` split of the memory's corpus, once; the choice stays with the memory.
`whole-keys` is `gated` on the model's whole states. `tuned` is the model that `--tuned` names,
alone, and `tuned-gated` has the memory too. Only `default`, which is `gated`, has the second pass,
and its control `plain-default`.
Intervals are 95%, by a paired bootstrap.
"""

from functools import partial

import numpy as np

from benchmarks.data import corpora
from benchmarks.harness.runs import bleu_draws
from omoide import KnnMT, Translator
from omoide.cli.output.display import progress
from omoide.methods.translation.gated.method import Gated
from omoide.tasks.evaluate.translation import Evaluation, Evaluator
from omoide.tasks.translate.tune import tune

SYSTEMS = ("plain", "fuzzy", "knn-mt", "gated", "default")
WHOLE_KEYS = Gated(short_keys=False)


def resampled_bleu(bleu, system: Evaluation, references: list[str]) -> np.ndarray:
    return bleu_draws(bleu, [output.text for output in system.outputs], references)[1:]


def gain(bleu, system: Evaluation, baseline: Evaluation, references: list[str]) -> str:
    scores = [resampled_bleu(bleu, each, references) for each in (system, baseline)]
    low, high = np.percentile(np.subtract(*scores), [2.5, 97.5])
    return f"{system.bleu - baseline.bleu:+.2f} ({low:+.2f} to {high:+.2f}) on {baseline.system}"


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("corpus", nargs="+")
    parser.add_argument("--systems", nargs="+", default=SYSTEMS)
    parser.add_argument("--split", default="test")
    parser.add_argument("--lines", type=int, help="only the first of the split, and of `dev`")
    parser.add_argument("--every", type=int, default=1, help="only every so many lines of both")
    parser.add_argument("--memory", help="another corpus's memory")
    parser.add_argument("--entries", type=int, help="a sample of the memory")
    parser.add_argument("--model", default=corpora.SMALL_MODEL)
    parser.add_argument("--tuned", metavar="FOLDER", help="of `omoide train fine-tune`")
    parser.add_argument("--beam", type=int, default=1)
    parser.add_argument("--device")
    parser.add_argument("--bands", action="store_true")
    arguments = parser.parse_args()
    if not arguments.tuned and {"tuned", "tuned-gated"} & set(arguments.systems):
        parser.error("the tuned systems need --tuned")

    shared = {"model": arguments.model, "beam": arguments.beam, "device": arguments.device}
    chosen = slice(0, arguments.lines, arguments.every)
    for corpus in arguments.corpus:
        make = partial(Translator, languages=corpora.languages(corpus), fast=True, **shared)
        domain = arguments.memory or corpus
        memory = corpora.memory(arguments.data, domain, arguments.entries)
        pairs = corpora.pairs(arguments.data, corpus, arguments.split)[chosen]
        evaluator = Evaluator(pairs, make(memory))
        remembering = partial(make, memory, progress=progress)
        previous = None
        for system in arguments.systems:
            if system in ("plain", "raw-int8", "raw-float32"):
                engine = "torch" if system == "raw-float32" else None
                translator = make(raw=system != "plain", engine=engine)
            elif system.startswith("tuned"):
                translator = (make if system == "tuned" else remembering)(model=arguments.tuned)
            elif system.endswith("default"):
                translator = (remembering if system == "default" else make)(fast=False)
            else:
                translator = remembering(method=WHOLE_KEYS if system == "whole-keys" else system)
            note = ""
            if system == "knn-mt":
                if KnnMT.remembered(translator.resources) == KnnMT():
                    development = corpora.pairs(arguments.data, domain, "dev")[chosen]
                    print(tune(development, lambda options, make=remembering: make(method=options)))
                note = str(KnnMT.remembered(translator.resources))
            result = evaluator.evaluate(system, translator)
            print(
                f"{corpus:18}{system:12} BLEU {result.bleu:5.1f}  chrF {result.chrf:5.1f}  "
                f"{result.warned:3} of {result.sentences} warned  "
                f"{result.placeholder_faults} placeholder faults  {note}",
                flush=True,
            )
            if previous:
                references = [pair.target for pair in pairs]
                print("   ", gain(evaluator.metrics[0], result, previous, references))
            previous = result
            for band in result.bands if arguments.bands else ():
                print(f"    match {band.band:6}{band.sentences:4}  BLEU {band.bleu:5.1f}")
        print(result.signature)


if __name__ == "__main__":
    main()
