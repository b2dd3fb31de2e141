"""NgramRes beside its controls at equal steps, and one network with its n-grams switched.

α and λ are chosen on dev. Intervals are 95%, by the paired bootstrap over test items; they leave
out the noise of training, which has one seed. A stopped run resumes.
"""

import gzip
import json
import logging
from typing import NamedTuple

from benchmarks.data import corpora
from benchmarks.language_models.ngram_res_trials import (
    LanguageModelling,
    Summarisation,
    Translation,
)
from omoide.core.cache import cache_folder, replacing
from omoide.formats.passages import read_passages
from omoide.memory.memory import Memory
from omoide.methods.ngrams.interpolated import Ngram
from omoide.methods.ngrams.ngram_res import NgramRes, NgramResTraining
from omoide.methods.training.fine_tune import FineTune

TRAINED_ALPHAS = 0.1, 0.3  # Each costs a training.
FUSED_ALPHAS = 0.05, 0.1, 0.3
WEIGHTS = 0.0, 0.1, 0.2, 0.35, 0.5
ALONE = Ngram(0.0)
DOMAINS = {"medical": "medical-en-de", "law": "law-en-de", "IT": "it-en-de"}
DOMAIN_WORDS = 50_000
ABSTRACT_WORDS = 150


class Size(NamedTuple):
    steps: int
    batch: int
    dev: int  # items, evenly spaced; for `switch`, of each domain
    test: int


SIZES = {
    "sotu": Size(42, 2, 10, 32),
    "postgres-en-de": Size(48, 16, 100, 500),
    "scitldr": Size(24, 8, 32, 120),
    "switch": Size(24, 2, 2, 12),
}
SMOKE = Size(2, 1, 1, 3)


def spaced(items, count):
    return items[:: max(1, len(items) // count)][:count]


def passages(data, corpus, split, count):
    return spaced(
        [each.text for each in read_passages(corpora.english(data, corpus, split))], count
    )


def sotu(data, size, smoke):
    memory = corpora.passages(data, *(("it-en-de", 2000) if smoke else ("sotu",)))
    dev, test = (passages(data, "sotu", s, getattr(size, s)) for s in ("dev", "test"))
    compare(LanguageModelling("sotu", [memory], size.steps, size.batch), dev, test)


def postgres(data, size, smoke):
    def sample(split):
        pairs = corpora.pairs(data, "postgres-en-de", split)
        return [(each.source, each.target) for each in spaced(pairs, getattr(size, split))]

    memory = corpora.memory(data, "postgres-en-de", 200 if smoke else None)
    compare(
        Translation("postgres", [memory], size.steps, size.batch), *map(sample, ("dev", "test"))
    )


def scitldr(data, size, smoke):
    def records(split):
        with gzip.open(data / "scitldr" / f"{split}.jsonl.gz", "rt", encoding="utf-8") as file:
            for each in map(json.loads, file):
                yield each | {"source": " ".join(each["source"].split()[:ABSTRACT_WORDS])}

    def sample(split):
        chosen = spaced(list(records(split)), getattr(size, split))
        return [(each["source"], each["references"]) for each in chosen]

    name = f"scitldr-{ABSTRACT_WORDS}{'-smoke' if smoke else ''}"
    memory = Memory.open(cache_folder("benchmarks") / name, create=True)
    if not len(memory):
        path = cache_folder("benchmarks", "texts") / f"{name}.jsonl"
        pairs = [{key: each[key] for key in ("source", "target")} for each in records("train")]
        with replacing(path) as partial:
            partial.write_text(
                "".join(f"{json.dumps(p)}\n" for p in pairs[: 50 if smoke else None])
            )
        memory.add_file(path, ("en", "en"))
    trial = Summarisation("scitldr", [memory], size.steps, size.batch)
    compare(trial, *map(sample, ("dev", "test")))


def compare(trial, dev, test):
    (memory,), judge, sources = trial.memories, trial.metrics[-1], trial.sources

    def measured(network, methods, items):
        return trial.measured(network, [(options, memory) for options in methods], items)

    def best(network, methods):
        """The best signed score on dev, and the options that gave it."""
        scores = [judge.sign * judge(rows) for rows in measured(network, methods, dev)]
        return max(zip(scores, methods, strict=True), key=lambda each: each[0])

    def residual(alpha, anneal=None):
        return trial.trained(NgramResTraining(alpha, anneal, sources=sources))

    plain = trial.trained(FineTune())
    _, mixed = best(plain, [Ngram(weight, sources=sources) for weight in WEIGHTS])
    _, fused = best(plain, [NgramRes(alpha, sources=sources) for alpha in FUSED_ALPHAS])
    alpha = max(TRAINED_ALPHAS, key=lambda alpha: best(residual(alpha), [NgramRes()])[0])

    controls = {"N-grams alone": Ngram(1.0)} if isinstance(trial, LanguageModelling) else {}
    controls |= {
        "Network alone": ALONE,
        f"Tuned interpolation, λ = {mixed.weight}": mixed,
        f"Untrained fusion, α = {fused.alpha}": fused,
    }
    results = {"Before training": measured(trial.base, [ALONE], test)[0]}
    results |= zip(controls, measured(plain, list(controls.values()), test), strict=True)
    for label, anneal in (f"fixed, α = {alpha}", None), (f"annealed from {alpha} to 0", 0.5):
        (results[f"NgramRes {label}"],) = measured(residual(alpha, anneal), [NgramRes()], test)

    print(
        f"{trial.steps} steps of {trial.batch_size}; {len(dev)} dev and {len(test)} test items.\n"
    )
    baseline = results["Network alone"]
    print_table(
        ["", *(each.name for each in trial.metrics), f"{judge.name} less the network's alone"],
        [
            [
                label,
                *(f"{metric(rows):.2f}" for metric in trial.metrics),
                "" if rows is baseline else judge.difference(rows, baseline),
            ]
            for label, rows in results.items()
        ],
    )


def switch(data, size, smoke):
    words = 2000 if smoke else DOMAIN_WORDS
    memories = [corpora.passages(data, corpus, words) for corpus in DOMAINS.values()]
    trial = LanguageModelling("switch", memories, size.steps, size.batch)
    (perplexity,) = trial.metrics

    def on_dev(network):
        rows = []
        for corpus, memory in zip(DOMAINS.values(), memories, strict=True):
            dev = passages(data, corpus, "dev", size.dev)
            rows += trial.measured(network, [(NgramRes(), memory)], dev)[0]
        return perplexity(rows)

    networks = {alpha: trial.trained(NgramResTraining(alpha)) for alpha in TRAINED_ALPHAS}
    alpha, plain = min(networks, key=lambda each: on_dev(networks[each])), trial.trained(FineTune())
    table = []
    for place, (domain, corpus) in enumerate(DOMAINS.items()):
        test = passages(data, corpus, "test", size.test)
        (alone,) = trial.measured(plain, [(ALONE, memories[0])], test)
        cells = trial.measured(networks[alpha], [(NgramRes(), each) for each in memories], test)
        own, alternative = cells[place], min(cells[:place] + cells[place + 1 :], key=perplexity)
        scores = [f"{perplexity(rows):.2f}" for rows in (*cells, alone)]
        table.append(
            [domain, *scores, *(perplexity.difference(own, b) for b in (alternative, alone))]
        )
    print(
        f"Perplexity. {size.steps} steps of {size.batch}; α = {alpha}; up to {words:,} words "
        f"of each domain, and {size.dev} dev and {size.test} test passages.\n"
    )
    heads = [f"{domain} n-grams" for domain in DOMAINS]
    gains = "Own less the best other", "Own less the network alone"
    print_table(["Test text", *heads, "Network alone", *gains], table)


def print_table(heads, rows):
    for row in heads, ["---"] * len(heads), *rows:
        print(f"| {' | '.join(row)} |")


def main():
    tables = {"sotu": sotu, "postgres-en-de": postgres, "scitldr": scitldr, "switch": switch}
    parser = corpora.parser(__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--steps", type=int, help="in place of the table's own")
    parser.add_argument("--smoke", action="store_true", help="2 steps, on tiny memories and tests")
    arguments = parser.parse_args()
    logging.getLogger("omoide.methods.ngrams").setLevel(logging.ERROR)  # Fusion is intended.
    size = SMOKE if arguments.smoke else SIZES[arguments.table]
    size = size._replace(steps=arguments.steps or size.steps)
    tables[arguments.table](arguments.data, size, arguments.smoke)


if __name__ == "__main__":
    main()
