"""The memory's gain into Japanese, with a model from `train transformer`.

It learns from `tanaka-en-ja`, without the spaces of its Japanese, and from half of the `train` of
`postgres-en-ja`. The other half is the memory. BLEU counts characters.
"""

from functools import partial

from benchmarks.data import corpora
from benchmarks.harness.runs import bleu_draws, memory_of, report_of, trained, with_interval
from omoide import Translator
from omoide.cli.output.display import print_table
from omoide.tasks.evaluate.translation import Evaluator

LANGUAGES = "en", "ja"


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--split", default="test")
    parser.add_argument("--steps", type=int, default=3500)
    args = parser.parse_args()
    tanaka, postgres = (
        [(each.source, each.target) for each in corpora.pairs(args.data, f"{name}-en-ja", "train")]
        for name in ("tanaka", "postgres")
    )
    general = memory_of(
        "tanaka-joined", LANGUAGES, lambda: ((x, y.replace(" ", "")) for x, y in tanaka)
    )
    seen = memory_of("postgres-en-ja-even", LANGUAGES, lambda: postgres[::2])
    unseen = memory_of("postgres-en-ja-odd", LANGUAGES, lambda: postgres[1::2])
    folder = trained("transformer dropout=0 merges=3000", [general, seen], steps=args.steps)
    print(report_of(folder))

    make = partial(Translator, model=folder, fast=True)
    systems = {
        "plain": make(),
        **{m: make(unseen, method=m) for m in ("fuzzy", "knn-mt", "gated")},
        "gated, with both halves": make([unseen, seen]),
    }
    pairs = corpora.pairs(args.data, "postgres-en-ja", args.split)
    evaluator, references = Evaluator(pairs, systems["gated"]), [each.target for each in pairs]
    table = [["", "BLEU", "Gain", "chrF", "Placeholder faults"]]
    for name, translator in systems.items():
        result = evaluator.evaluate(name, translator)
        bleu = bleu_draws(evaluator.metrics[0], [each.text for each in result.outputs], references)
        if name == "plain":
            plain = bleu
        scores = with_interval(bleu), with_interval(bleu - plain, "+.1f"), f"{result.chrf:.1f}"
        table += [[name, *scores, str(result.placeholder_faults)]]
    print_table(table, numbers=True)


if __name__ == "__main__":
    main()
