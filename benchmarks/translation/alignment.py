"""The word aligner's error rate against gold links, all of which count as sure.

It learns from the text of the gold sets themselves, never from their links. Japanese also gets the
pairs of `tanaka-en-ja`.
"""

import time

from benchmarks.data import corpora
from benchmarks.data.squad import records
from omoide.cli.output.display import print_table
from omoide.search.alignment.hmm import Links, align


def tokens(record: dict) -> tuple[list[str], list[str]]:
    return record["source"].split(" "), record["target"].split(" ")


def diagonal(source: list[str], target: list[str]) -> Links:
    return [(int((j + 0.5) * len(source) / len(target)), j) for j in range(len(target))]


def scores(found: list[Links], gold: list[dict]) -> list[str]:
    ours = {(row, *link) for row, links in enumerate(found) for link in links}
    theirs = {(row, *link) for row, each in enumerate(gold) for link in each["alignment"]}
    both = len(ours & theirs)
    shares = 1 - 2 * both / (len(ours) + len(theirs)), both / len(ours), both / len(theirs)
    return [f"{100 * share:.1f}" for share in shares]


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    args = parser.parse_args()
    other = "dev" if args.split == "test" else "test"
    sets = {
        f"align-xlwa/{args.split}.en-{language}": f"align-xlwa/{other}.en-{language}"
        for language in ("es", "nl")
    }
    if args.split == "test":
        sets["align-kftt-en-ja/test"] = "tanaka-en-ja/train"
    rows = [["", "pairs read", "error rate", "precision", "recall", "the diagonal's rate", "s"]]
    for name, further in sets.items():
        gold = records(args.data, name)
        pairs = [tokens(each) for each in (*gold, *records(args.data, further))]
        start = time.perf_counter()
        found = align(pairs)[: len(gold)]
        seconds = f"{time.perf_counter() - start:.1f}"
        control = scores([diagonal(*tokens(each)) for each in gold], gold)[0]
        rows.append([name, f"{len(pairs):,}", *scores(found, gold), control, seconds])
    print_table(rows, numbers=True)


if __name__ == "__main__":
    main()
