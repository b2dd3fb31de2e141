"""A chat model alone, with examples in its prompt, with the gate, and with both.

    python -m benchmarks.translation.chat

The memory is a seeded sample of `postgres-en-de`'s `train`, and the sentences are the first of a
split. Keys and finished systems stay in the cache, so a stopped run goes on; `--fresh` translates
anew. Seconds include retries, and leave out loading the model and making keys. Intervals are 95%,
of the gain over `plain` and over `examples`, from 1,000 paired resamples of the sentences.
"""

import json
import time

import numpy as np
from sacrebleu.metrics.bleu import BLEU

from benchmarks.data import corpora
from omoide import Translator
from omoide.cli.output.display import progress
from omoide.core.cache import cache_folder, replacing
from omoide.methods.translation.prompt import DEFAULT_EXAMPLES
from omoide.tasks.evaluate.significance import RESAMPLES
from omoide.text.syntax.validity import mismatches

CORPUS = "postgres-en-de"
SYSTEMS = "plain", "fuzzy", "examples", "gate", "both"
BASELINES = "plain", "examples"


def translated(translator: Translator, sources: list[str]) -> dict:
    started = time.perf_counter()
    if made := translator.index():
        print(f"Keys of {made:,} entries: {time.perf_counter() - started:.0f} s", flush=True)
    started = time.perf_counter()
    results = translator.translate_many(sources)
    return {
        "seconds": (time.perf_counter() - started) / len(sources),
        "texts": [result.text for result in results],
        "broken": sum(bool(mismatches(result.source, result.text)) for result in results),
        "warned": sum(bool(result.warnings) for result in results),
    }


def resampled_bleu(texts: list[str], references: list[str]) -> np.ndarray:
    """The draws are the same for every system, so that differences are paired."""
    bleu = BLEU(effective_order=True)
    scores = map(bleu.sentence_score, texts, ([each] for each in references))
    counts = np.array([[s.sys_len, s.ref_len, *s.counts, *s.totals] for s in scores])
    draws = np.random.default_rng(0).integers(len(texts), size=(RESAMPLES, len(texts)))
    sums = counts[draws].sum(1).tolist()
    return np.array([BLEU.compute_bleu(s[2:6], s[6:], s[0], s[1], "exp").score for s in sums])


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--systems", nargs="+", default=SYSTEMS, choices=SYSTEMS)
    parser.add_argument("--split", default="test")
    parser.add_argument("--lines", type=int, default=70, help="the first of the split")
    parser.add_argument("--entries", type=int, default=1000, help="a sample of the memory")
    parser.add_argument("--examples", type=int, default=DEFAULT_EXAMPLES)
    parser.add_argument("--fresh", action="store_true")
    arguments = parser.parse_args()

    memory = corpora.memory(arguments.data, CORPUS, arguments.entries)
    pairs = corpora.pairs(arguments.data, CORPUS, arguments.split)[: arguments.lines]
    sources, references = [pair.source for pair in pairs], [pair.target for pair in pairs]
    options = {
        "plain": {},
        "fuzzy": {"memory": memory, "method": "fuzzy"},
        "examples": {"memory": memory, "method": "prompt", "examples": arguments.examples},
        "gate": {"memory": memory, "examples": 0},
        "both": {"memory": memory, "examples": arguments.examples},
    }
    bleu, resampled = BLEU(), {}
    for system in arguments.systems:
        translator = Translator(
            languages=corpora.LANGUAGES, model=arguments.model, progress=progress, **options[system]
        )
        run = arguments.split, len(pairs), arguments.entries, arguments.examples, system
        folder = cache_folder("benchmarks", "chat", translator.resources.model.fingerprint)
        kept = folder / f"{'-'.join(map(str, run))}.json"
        if arguments.fresh or not kept.exists():
            result = translated(translator, sources)
            with replacing(kept) as partial:
                partial.write_text(json.dumps(result))
        result = json.loads(kept.read_text())
        ours = resampled_bleu(result["texts"], references)
        gains = [
            "over {} [{:+.1f}, {:+.1f}]".format(name, *np.percentile(ours - theirs, [2.5, 97.5]))
            for name, theirs in resampled.items()
            if name in BASELINES
        ]
        resampled[system] = ours
        print(
            f"{system:9} BLEU {bleu.corpus_score(result['texts'], [references]).score:5.1f}  "
            f"{result['broken']:2} broken and {result['warned']:2} warned of {len(pairs)}  "
            f"{result['seconds']:5.2f} s a sentence  {'  '.join(gains)}",
            flush=True,
        )
    print(bleu.get_signature())


if __name__ == "__main__":
    main()
