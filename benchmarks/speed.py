"""omoide with an indexed memory, beside CTranslate2 and transformers without one.

All are timed from text to text, on the same sentences and threads, taking turns, after a warm-up
on `dev`. Each round has new sentences, so that no result or search is cached. A ratio is a
system's time over that of the first peer; BLEU shows that each did the same work.
"""

import statistics
import time
from dataclasses import dataclass

import corpora
import peers
import sacrebleu
import torch

from omoide import Translator
from omoide.core.entries import Pair

WARM_UP = 24  # sentences on a CPU; a GPU, which records its graphs, gets all of `dev`


@dataclass(frozen=True)
class Case:
    title: str
    sentences: int
    rounds: int
    singly: bool = False
    beam: int = 1
    corpus: str | None = None  # if not the memory's own


CASES = {
    "singles": Case("One at a time", 100, 5, singly=True),
    "batches": Case("In batches", 500, 2),
    "beam": Case("Beam 4, in batches", 200, 2, beam=4),
    "news": Case("News, one at a time", 60, 3, singly=True, corpus="ntrex"),
}


def compare(
    case: Case, systems: dict[str, peers.Translate], pairs: list[Pair], warm: list[str]
) -> None:
    def run(translate: peers.Translate, texts: list[str]) -> list[str]:
        return [translate([text])[0] for text in texts] if case.singly else translate(texts)

    for translate in systems.values():
        run(translate, warm[: 100 if case.singly else None])
    rounds = [pairs[first :: case.rounds] for first in range(case.rounds)]
    seconds: dict[str, list[float]] = {name: [] for name in systems}
    outputs: dict[str, list[str]] = {name: [] for name in systems}
    for part in rounds:
        for name, translate in systems.items():
            start = time.perf_counter()
            outputs[name] += run(translate, [pair.source for pair in part])
            seconds[name].append(time.perf_counter() - start)
    references, theirs = [[p.target for part in rounds for p in part]], next(iter(seconds.values()))
    print(f"{case.title}: {len(pairs)} sentences in {len(rounds)} rounds")
    for name, times in seconds.items():
        ratios = [ours / peer for peer, ours in zip(theirs, times, strict=True)]
        print(
            f"  {name:20}{1000 * sum(times) / len(pairs):7.1f} ms a sentence  "
            f"{sum(times) / sum(theirs):5.2f}  (by round: {min(ratios):.2f} to {max(ratios):.2f}, "
            f"median {statistics.median(ratios):.2f})  "
            f"BLEU {sacrebleu.corpus_bleu(outputs[name], references).score:.1f}",
            flush=True,
        )


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--corpus", default="postgres-en-de")
    parser.add_argument("--split", default="test")
    parser.add_argument("--model", default=corpora.SMALL_MODEL)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument(
        "--peers",
        nargs="+",
        choices=("ctranslate2", "generate"),
        default=["ctranslate2", "generate"],
    )
    parser.add_argument("--share", type=float, default=1, help="of each case's sentences")
    args = parser.parse_args()
    memory = corpora.memory(args.data, args.corpus)
    print(f"{args.model} on {args.device}, {torch.get_num_threads()} threads")

    def ours(*memories, beam: int) -> peers.Translate:
        options = {"model": args.model, "device": args.device, "beam": beam}
        translator = Translator(memories, languages=corpora.LANGUAGES, **options)
        translator.index()
        return lambda texts: [each.text for each in translator.translate_many(texts)]

    for case in map(CASES.get, args.cases):
        corpus, other = case.corpus or args.corpus, "dev" if args.split == "test" else "test"
        pairs = corpora.pairs(args.data, corpus, args.split)[: round(case.sentences * args.share)]
        assert not any(memory.lookup(p.source) for p in pairs), "an exact match would cost nothing"
        warm = [pair.source for pair in corpora.pairs(args.data, corpus, other)]
        systems = {
            name: getattr(peers, name)(args.model, args.device, case.beam) for name in args.peers
        }
        systems["omoide"] = ours(memory, beam=case.beam)
        systems["omoide, no memory"] = ours(beam=case.beam)
        compare(case, systems, pairs, warm[: WARM_UP if args.device == "cpu" else None])


if __name__ == "__main__":
    main()
