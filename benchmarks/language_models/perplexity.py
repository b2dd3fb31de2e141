"""distilgpt2's perplexity with a memory, method by method, on one pass of the model.

Every method runs with what its memory tuned. One that caches the text itself also runs with no
memory, which is its control. `--tokens` takes the beginning of the text.
"""

import math
import time
from pathlib import Path

from benchmarks.data import corpora
from omoide import Completer
from omoide.decoding.scoring import Controlled, forced, predictions
from omoide.formats.passages import read_documents
from omoide.methods.registry import with_options
from omoide.methods.resources import Resources

# The memory's corpus and its size in words, and the corpus of the text.
SETTINGS = {
    "sotu": ("sotu", None, "sotu"),
    "law": ("law-en-de", 100_000, "law-en-de"),
    "unrelated": ("sotu", None, "wikitext-2"),
}
METHODS = "cache", "knn-lm", "knn-lm cache=true", "gated"
CONTROL = ", with no memory"


def prepared(data: Path, setting: str, split: str, tokens: int | None) -> tuple[Resources, list]:
    corpus, words, tested = SETTINGS[setting]
    resources = Completer(corpora.passages(data, corpus, words)).resources
    (text,) = read_documents(corpora.english(data, tested, split))
    return resources, resources.model.sequence(text)[: tokens and tokens + 1]


def compare(
    resources: Resources, sequence: list[int], methods: list[str], controls: bool = False
) -> dict[str, tuple]:
    """Each method's perplexity and the seconds that it adds. The model's are under "plain"."""
    mixers = [
        with_options(m.split()[0], "complete", m.split()[1:]).mixer(resources) for m in methods
    ]
    with resources.model.running():
        mixings = {}
        for method, mixer in zip(methods, mixers, strict=True):
            mixings[method] = mixer.start([forced(sequence)])
            if controls and isinstance(mixer, Controlled) and (control := mixer.control()):
                mixings[method + CONTROL] = control
        losses, seconds = dict.fromkeys(["plain", *mixings], 0.0), dict.fromkeys(mixings, 0.0)
        began = time.perf_counter()
        for prediction, output, right in predictions(resources.model, sequence):
            losses["plain"] -= float(prediction.log_probs.gather(2, right).sum())
            for method, mixing in mixings.items():
                start = time.perf_counter()
                scores = mixing.step(prediction, output)
                losses[method] -= float(scores.log_probs.gather(2, right).sum())
                seconds[method] += time.perf_counter() - start
    seconds["plain"] = time.perf_counter() - began - sum(seconds.values())
    return {m: (math.exp(loss / (len(sequence) - 1)), seconds[m]) for m, loss in losses.items()}


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("setting", choices=SETTINGS)
    parser.add_argument("--split", default="test")
    parser.add_argument("--tokens", type=int)
    parser.add_argument("--methods", nargs="+", default=METHODS, help='such as "knn-lm k=64"')
    arguments = parser.parse_args()
    resources, sequence = prepared(
        arguments.data, arguments.setting, arguments.split, arguments.tokens
    )
    results = compare(resources, sequence, arguments.methods, controls=True)
    print(f"{arguments.setting}, {arguments.split}: {len(sequence) - 1:,} tokens")
    for method, (perplexity, seconds) in results.items():
        change, cost = perplexity / results["plain"][0] - 1, 1000 * seconds / len(sequence)
        line = f"  {perplexity:7.2f} {change:+7.1%} {cost:6.2f} ms a token  {method}"
        if control := results.get(method + CONTROL):
            without = min(control[0], results["plain"][0])
            line += f" (the memory's own share: {perplexity / without - 1:+.1%})"
        print(line)


if __name__ == "__main__":
    main()
