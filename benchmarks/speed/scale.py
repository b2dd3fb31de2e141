"""A sentence's time with a million entries, over its time with PostgreSQL's 8,390 alone.

The large memory holds those, the `train` pairs of five other sets, and variants of all of them. A
variant has one word of each side replaced by a word of another pair from its set. So it has a real
entry's length and common words, and every input has many close matches.
"""

import json
import random
import resource
import subprocess
import sys
import time
from itertools import count

import omoide
from benchmarks.data import corpora
from benchmarks.speed import baselines, decoding
from omoide.core.cache import cache_folder

CORPUS = "postgres-en-de"
OTHERS = ("gcc-en-de", "libreoffice-en-de", "it-en-de", "medical-en-de", "law-en-de")


def grow(data, size: int) -> omoide.Memory:
    memory = omoide.Memory.open(cache_folder("benchmarks") / f"grown-{size}", create=True)
    if len(memory):
        return memory
    sets, chance = (
        [corpora.pairs(data, each, "train") for each in (CORPUS, *OTHERS)],
        random.Random(0),
    )
    tested = {
        pair.source for split in ("dev", "test") for pair in corpora.pairs(data, CORPUS, split)
    }
    known = {pair.source: pair.target for pairs in sets for pair in pairs}
    everything = [(pair, pairs) for pairs in sets for pair in pairs]

    def varied(text: str, donor: str, along: float) -> str:
        words, given = text.split(" "), donor.split(" ")
        words[int(along * len(words))] = given[int(along * len(given))]
        return " ".join(words)

    while len(known) < size + len(tested):
        pair, pairs = chance.choice(everything)
        donor, along = chance.choice(pairs), chance.random()
        source, target = (
            varied(pair.source, donor.source, along),
            varied(pair.target, donor.target, along),
        )
        if source.strip() and target.strip():
            known.setdefault(source, target)
    kept = [each for each in known.items() if each[0].strip() not in tested][:size]
    file = memory.path.with_suffix(".jsonl")
    file.write_text("".join(json.dumps({"source": s, "target": t}) + "\n" for s, t in kept))
    memory.add_file(file, corpora.LANGUAGES)
    file.unlink()
    return memory


def one_at_a_time(memory: omoide.Memory) -> baselines.Translate:
    translator = omoide.Translator(memory)
    return lambda texts: [each.text for each in translator.translate_many(texts)]


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000)
    parser.add_argument("--sentences", type=int, default=100)
    parser.add_argument("--grow", action="store_true", help="only make the large memory")
    args = parser.parse_args()
    if args.grow:
        grow(args.data, args.entries)
        return
    # Another process grows the memory, so that its peak is not counted as ours.
    subprocess.run([sys.executable, *sys.orig_argv[1:], "--grow"], check=True)
    small, large = corpora.memory(args.data, CORPUS), grow(args.data, args.entries)
    omoide.Translator(small).index()
    for keys in large.path.glob("derived/*/*keys.sqlite"):
        keys.unlink()
    pairs = corpora.pairs(args.data, CORPUS, "test")[: args.sentences]
    warm = [pair.source for pair in corpora.pairs(args.data, CORPUS, "dev")[:8]]
    for title in "No keys yet", "Keys on disk":
        systems = {f"{len(each):,} entries": one_at_a_time(each) for each in (small, large)}
        decoding.compare(decoding.Case(title, len(pairs), 5, singly=True), systems, pairs, warm)

    translate = systems[f"{len(large):,} entries"]
    for number, pair in zip(count(), pairs[:5]):
        start = time.perf_counter()
        entry = large.add(
            f"{pair.source} (see note {number})", f"{pair.target} (siehe Hinweis {number})"
        )
        translate([pair.source])
        print(f"Adding a pair, and translating with it: {time.perf_counter() - start:.2f} s")
        large.remove(entry.id)
        translate(warm[:1])
    print(
        f"Peak memory, with both: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB"
    )


if __name__ == "__main__":
    main()
