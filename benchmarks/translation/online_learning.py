"""Learning during work: translate a sentence of `emea-docs-en-de`, add its reference, go on.

The memory starts empty. "Exact matches" is a CAT tool's control: the stored target where the source
has been seen, and else the plain model. Results are kept in the cache, so a run resumes.
"""

import json
from pathlib import Path

import sacrebleu

import omoide
from benchmarks.data import corpora
from benchmarks.data.squad import records
from benchmarks.harness.plots import drawing
from omoide.cli.output.display import print_table, progress
from omoide.core.cache import cache_folder

SYSTEMS = ("plain model", "exact matches", "omoide")


def translated(pairs: list[dict]) -> list[dict]:
    options = {"languages": corpora.LANGUAGES, "model": corpora.SMALL_MODEL}
    memory = omoide.Memory.open(cache_folder("benchmarks") / "learning", create=True)
    path = memory.path.with_suffix(".jsonl")
    done = [*map(json.loads, path.read_text().splitlines())] if path.exists() else []
    pairs, translator = pairs[len(done) :], omoide.Translator(memory, **options)
    plain = omoide.Translator(**options).translate_many(pair["source"] for pair in pairs)
    with path.open("a") as file, progress("Translating", len(pairs)) as advance:
        for pair, alone in zip(pairs, plain, strict=True):
            exact = memory.lookup(pair["source"])
            outputs = alone.text, exact.target if exact else alone.text
            outputs += (translator.translate(pair["source"]).text,)
            done.append(pair | {"is_new": not exact} | dict(zip(SYSTEMS, outputs, strict=True)))
            print(json.dumps(done[-1]), file=file, flush=True)
            memory.add(pair["source"], pair["target"])
            advance(1)
    return done


def bleu(results: list[dict], system: str) -> float:
    texts, references = ([each[field] for each in results] for field in (system, "target"))
    return sacrebleu.corpus_bleu(texts, [references], force=True).score


def plot(path: Path, ends: list[int], curves: dict[str, list[float]]) -> None:
    with drawing(path, 3.6) as axes:
        for (name, scores), marker in zip(curves.items(), "^so", strict=True):
            axes.plot(ends, scores, marker=marker, markersize=4, label=name)
        axes.set(xlabel="sentences seen", ylabel=f"BLEU of the last {ends[0]}", xlim=0, ylim=0)
        axes.legend(frameon=False)


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--sentences", type=int, help="only the first")
    parser.add_argument("--window", type=int, default=250)
    parser.add_argument("--plot", type=Path, metavar="FILE")
    args = parser.parse_args()
    pairs = records(args.data, "emea-docs-en-de/documents")[: args.sentences]
    results = translated(pairs)[: len(pairs)]
    ends = [*range(args.window, len(results) + 1, args.window)]
    parts = {f"to {end:,}": results[end - args.window : end] for end in ends}
    curves = {name: [bleu(part, name) for part in parts.values()] for name in SYSTEMS}
    parts |= {"all": results, "new sources": [each for each in results if each["is_new"]]}
    rows = [
        [title, f"{len(part):,}", *(f"{bleu(part, name):.1f}" for name in SYSTEMS)]
        for title, part in parts.items()
    ]
    print_table([["BLEU", "sentences", *SYSTEMS], *rows], numbers=True)
    if args.plot:
        plot(args.plot, ends, curves)


if __name__ == "__main__":
    main()
