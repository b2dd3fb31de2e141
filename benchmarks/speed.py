"""omoide with an indexed memory, against transformers' `generate` without one.

Both are timed from text to text, on the same sentences and threads, taking turns. Each round has
new sentences, so that no result or search is cached. `generate` gets batches sorted by length.
"""

import statistics
import time
from collections.abc import Callable, Sequence

import corpora
import torch
import transformers

from omoide import Translator

PEER_BATCH = 32


def peer(name: str) -> Callable[[Sequence[str]], list[str]]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, dtype=torch.float32)

    def translate(texts: Sequence[str]) -> list[str]:
        prompts = [f"translate English to German: {text}" for text in texts]
        prompts.sort(key=lambda prompt: len(tokenizer(prompt).input_ids))
        outputs = []
        for first in range(0, len(prompts), PEER_BATCH):
            inputs = tokenizer(
                prompts[first : first + PEER_BATCH], padding=True, return_tensors="pt"
            )
            limit = 3 * inputs.input_ids.shape[1]
            written = model.generate(**inputs, num_beams=1, max_new_tokens=limit)
            outputs += tokenizer.batch_decode(written, skip_special_tokens=True)
        return outputs

    return translate


def compare(title: str, systems: dict[str, Callable], rounds: list[list[str]]) -> None:
    seconds: dict[str, list[float]] = {name: [] for name in systems}
    for texts in rounds:
        for name, translate in systems.items():
            start = time.perf_counter()
            translate(texts)
            seconds[name].append(time.perf_counter() - start)
    count, theirs = sum(map(len, rounds)), seconds["generate"]
    print(f"{title}: {count} sentences in {len(rounds)} rounds")
    for name, times in seconds.items():
        ratios = [peer / ours for peer, ours in zip(theirs, times, strict=True)]
        print(
            f"  {name:20}{1000 * sum(times) / count:7.1f} ms a sentence  "
            f"{sum(theirs) / sum(times):5.2f}×  (by round: {min(ratios):.2f} to {max(ratios):.2f}, "
            f"median {statistics.median(ratios):.2f})",
            flush=True,
        )


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--corpus", default="postgres-en-de")
    parser.add_argument("--split", default="test")
    parser.add_argument("--model", default=corpora.SMALL_MODEL)
    parser.add_argument("--singles", type=int, default=100, help="sentences, one at a time")
    arguments = parser.parse_args()
    memory = corpora.memory(arguments.data, arguments.corpus)
    texts = [
        pair.source for pair in corpora.pairs(arguments.data, arguments.corpus, arguments.split)
    ]
    assert not any(memory.lookup(text) for text in texts), "an exact match would cost nothing"
    generate = peer(arguments.model)
    print(f"{arguments.model}, {torch.get_num_threads()} threads")

    def ready(*memories, **options) -> Translator:
        translator = Translator(
            memories, languages=corpora.LANGUAGES, model=arguments.model, **options
        )
        translator.index()
        translator.translate("The first sentence warms the engine up.")
        return translator

    def singly(translate: Callable) -> Callable:
        return lambda texts: [translate([text]) for text in texts]

    generate(["The first sentence warms the engine up."])
    systems = {
        "generate": generate,
        "omoide": ready(memory).translate_many,
        "omoide, no drafts": ready(memory, drafts=False).translate_many,
        "omoide, no memory": ready().translate_many,
    }
    rounds = [texts[first : arguments.singles : 5] for first in range(5)]
    compare("One at a time", {name: singly(each) for name, each in systems.items()}, rounds)
    del systems["omoide, no drafts"]
    systems["omoide"] = ready(memory).translate_many  # It has not searched for these yet.
    compare("In batches", systems, [texts[0::2], texts[1::2]])


if __name__ == "__main__":
    main()
