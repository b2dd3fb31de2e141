"""Train a translation gate by the shipped weights' recipe, on t5-small and `dev` splits.

Each sentence is shown several memories: its own domain's at several sizes, a few of its closest
entries alone, and other domains'. Those last teach the gate to leave unrelated text alone.
gcc, LibreOffice and law stay unseen, and no non-commercial data is used.
"""

import random
from functools import partial
from pathlib import Path

from benchmarks.data import corpora
from benchmarks.gate.examples import DOMAINS, NEWS, REPETITIVE, ExampleMaker, diagonally_aligned
from benchmarks.gate.training import Extracted, Groups, cached, main
from omoide.core.workers import batched
from omoide.methods.translation.gated.gate import SHIPPED, TranslationGate
from omoide.methods.translation.gated.key_features import RetrievedEntries
from omoide.methods.translation.gated.training import GateExample, extract_features
from omoide.models.loading import load_model
from omoide.models.model import Model

CORPORA = {  # by the method of ExampleMaker that makes their examples
    "natural": (*DOMAINS, NEWS),
    "renamed": DOMAINS,
    "repetitive": REPETITIVE,
    "swapped": (*DOMAINS, NEWS),
}
REPEATS = {"postgres-en-de own": 4, "postgres-en-de smaller": 2}  # These are most like real use.
DIAGONAL = 0.08  # of examples, so that the gate also works for models without cross-attention


def extract(data: Path, model: Model, corpus: str, recipe: str) -> Extracted:
    rng = random.Random(0)
    for sentences in batched(getattr(ExampleMaker(data, model, corpus), recipe)(), 64):
        labels, examples = [], []
        for sentence in sentences:
            source, target = sentence.tokens
            for kind, entries in sentence.memories:
                hits, keys = [hit for hit, _ in entries], [keys for _, keys in entries]
                if rng.random() < DIAGONAL:
                    keys = [*map(diagonally_aligned, keys)]
                labels.append((kind, sentence.number))
                examples.append(GateExample(RetrievedEntries(source, hits, keys), target))
        for index, tokens in extract_features(model, examples):
            yield *labels[index], tokens


def gather(data: Path, fresh: bool) -> Groups:
    model = load_model(corpora.SMALL_MODEL, corpora.LANGUAGES)
    groups: Groups = {}
    for recipe, names in CORPORA.items():
        for corpus in names:
            examples = partial(extract, data, model, corpus, recipe)
            groups |= cached(model, corpus, recipe, fresh, examples)
    return groups


if __name__ == "__main__":
    new_gate = partial(TranslationGate, calibration=TranslationGate.load().calibration)
    main(__doc__, new_gate, gather, REPEATS, output=SHIPPED, steps=14_000, width=96)
