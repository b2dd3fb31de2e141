"""Train the gate of `perplexity`'s control: that of `gated`, with no memory.

It learns from the same four domains as `train_lm_gate.py`, on texts that fill the cache.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.data import corpora
from benchmarks.gate.train_lm_gate import DOMAINS, LONG, NamedStores, extract
from benchmarks.gate.training import Groups, cached, main
from omoide.formats.passages import read_documents
from omoide.methods.language_model.gated.gate import CONTROL, LMGate
from omoide.methods.language_model.gated.method import CACHE_SIZE
from omoide.models.loading import load_language_model
from omoide.models.model import Model

LENGTHS = [LONG[1]] * 6 + [CACHE_SIZE] * 2  # tokens; the first text is only scored


def texts(data: Path, corpus: str, model: Model) -> Iterator[tuple[list[int], NamedStores]]:
    """Stretches of `dev` that do not overlap, as far as it reaches."""
    rest = model.sequence("\n".join(read_documents(corpora.english(data, corpus, "dev"))))
    for length in LENGTHS:
        text, rest = rest[:length], rest[length:]
        if len(text) > 1:
            yield text, [("alone", None)]


def gather(data: Path, fresh: bool) -> Groups:
    model = load_language_model(None)
    groups: Groups = {}
    for corpus in DOMAINS:
        examples = partial(extract, model, texts(data, corpus, model))
        groups |= cached(model, corpus, "control", fresh, examples)
    return groups


if __name__ == "__main__":
    main(__doc__, LMGate, gather, {}, output=CONTROL, steps=3000, width=48)
