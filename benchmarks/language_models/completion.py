"""`complete` with an indexed memory, against transformers' `generate` without one.

Both are timed from text to text, greedy, on the same prompts and threads, taking turns.
Times count by the token written.
"""

import random
import re
import statistics
import time

import torch
import transformers

from benchmarks.data import corpora
from omoide import Completer
from omoide.formats.passages import read_documents
from omoide.models.defaults import DEFAULT_LANGUAGE_MODEL

PROMPT_WORDS = 24


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--prompts", type=int, default=20)
    parser.add_argument("--split", default="test")
    parser.add_argument("--methods", nargs="+", default=["gated", "knn-lm", "efficient-knn-lm"])
    arguments = parser.parse_args()
    (text,) = read_documents(corpora.english(arguments.data, "sotu", arguments.split))
    starts = [match.end() for match in re.finditer(r"\. (?=[A-Z])", text)]
    chosen = random.Random(0).sample(starts, arguments.prompts + 1)
    prompts = [" ".join(text[start : start + 999].split()[:PROMPT_WORDS]) for start in chosen]
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_LANGUAGE_MODEL)
    peer = transformers.AutoModelForCausalLM.from_pretrained(
        DEFAULT_LANGUAGE_MODEL, dtype=torch.float32
    )

    def generate(prompt: str) -> str:
        inputs = tokenizer(prompt, return_tensors="pt")
        written = peer.generate(**inputs, max_new_tokens=50, do_sample=False, pad_token_id=0)
        return tokenizer.decode(written[0, inputs.input_ids.shape[1] :])

    memory = corpora.passages(arguments.data, "sotu")
    completers = {name: Completer(memory, method=name) for name in arguments.methods}
    completers["no memory"] = Completer()
    systems = {"generate": generate}
    systems |= {name: lambda p, c=each: c.complete(p).text for name, each in completers.items()}
    seconds, outputs = {name: [] for name in systems}, {name: [] for name in systems}
    for number, prompt in enumerate(prompts):
        for name, write in systems.items():
            start = time.perf_counter()
            written = write(prompt)
            elapsed, tokens = time.perf_counter() - start, tokenizer(written).input_ids
            if number:  # The first prompt warms up.
                seconds[name].append(elapsed / max(1, len(tokens)))
                outputs[name].append(tokens)

    print(f"{arguments.prompts} prompts, up to 50 tokens, {torch.get_num_threads()} threads")
    for name, times in seconds.items():
        ratios = sorted(peer / ours for peer, ours in zip(seconds["generate"], times, strict=True))
        grams = [list(zip(t, t[1:], t[2:], t[3:], strict=False)) for t in outputs[name]]
        repeated = 1 - sum(len(set(each)) for each in grams) / sum(map(len, grams))
        print(
            f"  {name:18}{1000 * statistics.mean(times):6.1f} ms a token  "
            f"{sum(seconds['generate']) / sum(times):5.2f}×  (by prompt: {ratios[0]:.2f} to "
            f"{ratios[-1]:.2f})  {repeated:.0%} of 4-grams repeated"
        )


if __name__ == "__main__":
    main()
