"""What DPE's pieces of English are like: beside morphemes, and under two source languages.

One segmenter is a language model of the sentences of `sotu`. The other reads German or Japanese,
and learns from `postgres` and half of `ntrex`, where both languages have the same English.
"""

import gzip
import json
import random
from argparse import Namespace
from functools import partial
from itertools import accumulate
from pathlib import Path

from benchmarks.data import corpora
from benchmarks.harness.runs import (
    by_workers,
    memory_of,
    report_of,
    resampled,
    trained,
    with_interval,
)
from omoide.cli.output.display import print_table
from omoide.core.entries import Pair
from omoide.formats.passages import read_passages
from omoide.methods.registry import default_options
from omoide.tasks.segment import SPACE, segment
from omoide.text.segmentation.sentences import split_sentences

METHODS = "bpe", "wordpiece", "unigram", "dpe"
WORDS = 10_000
EXAMPLES = "unfairly", "employers", "stabilizing", "disagreements", "rebuilding", "carts"


def records(path: Path) -> list[dict]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return list(map(json.loads, file))


def english(data: Path):
    for passage in read_passages(corpora.english(data, "sotu", "train")):
        yield from ((each.strip(), each.strip()) for each in split_sentences(passage.text, "en"))


def into_english(data: Path):
    for language in ("de", "ja"):
        news = records(data / f"ntrex/test.en-{language}.jsonl.gz")[1::2]
        messages = records(data / f"postgres-en-{language}/train.jsonl.gz")
        yield from ((each["target"], each["source"]) for each in [*news, *messages])


def segmenter(args: Namespace, reads_source: bool) -> str:
    name, languages, pairs = "english", ("en", "en"), english
    if reads_source:
        name, languages, pairs = "into-english", ("de", "en"), into_english
    memory = memory_of(name, languages, partial(pairs, args.data))
    line, size = f"dpe dropout=0 source={reads_source}", 32 if reads_source else 16
    return str(trained(line, [memory], steps=args.steps, batch_size=size))


def split(folder: str, method: str, pairs: list[Pair]) -> list[list[str]]:
    return list(segment(pairs, folder, default_options(method, "segment")))


def cuts(pieces: list[str]) -> set[int]:
    """The boundaries within a word, as offsets that leave out any space before it."""
    ends = [*accumulate(len(piece.removeprefix(SPACE)) for piece in pieces)]
    return set(ends) - {0, ends[-1]}


def morphemes(folder: str, args: Namespace) -> None:
    """Compare boundaries with morphemes, in the words that their morphemes spell exactly."""
    words = records(args.data / f"sigmorphon-en/{args.split}.jsonl.gz")
    words = [w for w in words if w["word"].isalpha() and "".join(w["morphemes"]) == w["word"]]
    words = random.Random(0).sample(words, WORDS)
    pairs = [Pair("", f" {text}") for text in [*(each["word"] for each in words), *EXAMPLES]]
    table = [["Boundaries", "Precision", "Recall", "F1", "Gain on bpe", *EXAMPLES]]
    for method in METHODS:
        found = split(folder, method, pairs)
        both = [(cuts(its), cuts(w["morphemes"])) for its, w in zip(found, words, strict=False)]
        counts = [(len(ours & theirs), len(ours), len(theirs)) for ours, theirs in both]
        f1 = resampled(counts, lambda sums: 200 * sums[0] / (sums[1] + sums[2]))
        if method == "bpe":
            baseline = f1
        right, *totals = map(sum, zip(*counts, strict=True))
        shown = ["·".join(each).strip(f"{SPACE}·") for each in found[WORDS:]]
        scores = with_interval(f1), with_interval(f1 - baseline, "+.1f")
        table += [[method, *(f"{100 * right / each:.1f}" for each in totals), *scores, *shown]]
    print_table(table)


def by_word(pieces: list[str]) -> list[str]:
    """A word's own space is a part of it, and may be a piece."""
    return "·".join(pieces).replace(f"·{SPACE}", f" {SPACE}").split(" ")


def sources(folder: str, args: Namespace) -> None:
    german, japanese = (
        [
            Pair(r["target"], r["source"])
            for r in records(args.data / f"ntrex/test.en-{x}.jsonl.gz")[::2]
        ]
        for x in ("de", "ja")
    )
    assert [each.target for each in german] == [each.target for each in japanese]
    others = [Pair(german[at - 500].source, each.target) for at, each in enumerate(german)]
    own = list(map(by_word, split(folder, "dpe", german)))
    baselines = {
        "the Japanese source": ("dpe", japanese),
        "another sentence's German": ("dpe", others),
        "BPE": ("bpe", german),
    }
    for name, (method, pairs) in baselines.items():
        theirs = map(by_word, split(folder, method, pairs))
        both = [list(zip(*each, strict=True)) for each in zip(own, theirs, strict=True)]
        counts = [(sum(a != b for a, b in words), len(words)) for words in both]
        share = with_interval(resampled(counts, lambda sums: 100 * sums[0] / sums[1]))
        shown = [f"{a}/{b}" for words in both for a, b in words if a != b][:8]
        print(f"Words split otherwise than under the German, with {name}: {share}%", *shown)


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--split", default="test", help="of sigmorphon-en")
    parser.add_argument("--steps", type=int, default=1200)
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()
    folders = by_workers(partial(segmenter, args), [False, True], args.workers)
    print("Development bits a character:", *(report_of(Path(each))["dev"] for each in folders))
    morphemes(folders[0], args)
    sources(folders[1], args)


if __name__ == "__main__":
    main()
