"""BLEU and chrF of each system on each corpus, with its `train` split as the memory.

    python benchmarks/quality.py postgres-en-de gcc-en-de libreoffice-en-de
    python benchmarks/quality.py ntrex --memory postgres-en-de
    python benchmarks/quality.py postgres-en-de --model google-t5/t5-base --entries 2000 --lines 200
    python benchmarks/quality.py postgres-en-de --systems raw-int8 raw-float32

`knn-mt` is tuned on the `dev` split of the memory's corpus, once; the choice stays with the memory.
"""

from functools import partial

import corpora

from omoide import KnnMT, Translator
from omoide.cli.display import progress
from omoide.tasks.evaluate import Evaluator
from omoide.tasks.tune import tune

SYSTEMS = ("plain", "fuzzy", "knn-mt", "gated")


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("corpus", nargs="+")
    parser.add_argument("--systems", nargs="+", default=SYSTEMS)
    parser.add_argument("--split", default="test")
    parser.add_argument("--lines", type=int, help="only the first of the split, and of `dev`")
    parser.add_argument("--memory", help="another corpus's memory")
    parser.add_argument("--entries", type=int, help="a sample of the memory")
    parser.add_argument("--model", default=corpora.SMALL_MODEL)
    parser.add_argument("--beam", type=int, default=1)
    parser.add_argument("--bands", action="store_true")
    arguments = parser.parse_args()

    make = partial(
        Translator, languages=corpora.LANGUAGES, model=arguments.model, beam=arguments.beam
    )
    for corpus in arguments.corpus:
        domain = arguments.memory or corpus
        memory = corpora.memory(arguments.data, domain, arguments.entries)
        pairs = corpora.pairs(arguments.data, corpus, arguments.split)[: arguments.lines]
        evaluator = Evaluator(pairs, make(memory))
        remembering = partial(make, memory, progress=progress)
        for system in arguments.systems:
            if system in ("plain", "raw-int8", "raw-float32"):
                engine = "torch" if system == "raw-float32" else "onnx"
                translator = make(raw=system != "plain", engine=engine)
            else:
                translator = remembering(method=system)
            note = ""
            if system == "knn-mt":
                if KnnMT.remembered(translator.resources) == KnnMT():
                    development = corpora.pairs(arguments.data, domain, "dev")[: arguments.lines]
                    print(tune(development, lambda options, make=remembering: make(method=options)))
                note = str(KnnMT.remembered(translator.resources))
            result = evaluator.evaluate(system, translator)
            print(
                f"{corpus:18}{system:12} BLEU {result.bleu:5.1f}  chrF {result.chrf:5.1f}  "
                f"{result.warned:3} of {result.sentences} warned  {note}",
                flush=True,
            )
            for band in result.bands if arguments.bands else ():
                print(f"    match {band.band:6}{band.sentences:4}  BLEU {band.bleu:5.1f}")
        print(result.signature)


if __name__ == "__main__":
    main()
