"""`index` beside PyTorch in float32, on the same entries, taking turns; and the keys' bytes."""

import tempfile
import time

import omoide
from benchmarks.data import corpora
from omoide.search.datastore.keys import KeyStore
from omoide.tasks.describe import describe


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--corpus", default="postgres-en-de")
    parser.add_argument("--entries", type=int, default=500, help="a round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--sizes", nargs="*", default=[], help="corpora whose keys are weighed")
    args = parser.parse_args()
    pairs, seconds = corpora.pairs(args.data, args.corpus, "train"), {"onnx": [], "torch": []}
    with tempfile.TemporaryDirectory() as folder:
        memory = omoide.Memory.open(folder, create=True)
        options = {"languages": corpora.LANGUAGES, "model": corpora.SMALL_MODEL}
        translators = {name: omoide.Translator(memory, engine=name, **options) for name in seconds}
        for number in range(args.rounds + 1):  # The first warms up.
            for pair in pairs[number * args.entries :][: args.entries if number else 150]:
                memory.add(pair.source, pair.target)
            for name, translator in translators.items():
                start = time.perf_counter()
                translator.index()
                seconds[name].append(time.perf_counter() - start)
    ours, theirs = (each[1:] for each in seconds.values())
    ratios = [peer / own for own, peer in zip(ours, theirs, strict=True)]
    print(
        f"{args.entries * args.rounds / sum(ours):.0f} entries a second: "
        f"{sum(theirs) / sum(ours):.2f} times as fast ({min(ratios):.2f} to {max(ratios):.2f})"
    )
    for corpus in args.sizes:
        memory = corpora.memory(args.data, corpus)
        translator = omoide.Translator(memory, **options)
        translator.index()
        model = translator.resources.model
        tokens = sum(map(len, KeyStore(memory, model).get(list(memory))))
        size = min(e.bytes for e in describe(memory).indexed if e.fingerprint == model.fingerprint)
        print(f"{corpus}: {tokens:,} keys, at {size / tokens:.1f} bytes each")


if __name__ == "__main__":
    main()
