"""Train the shipped gate again, on t5-small and `dev` splits.

Each sentence meets several memories: its own domain's at several sizes, a few of its closest
entries alone, and other domains'. Those last teach the gate to leave unrelated text alone.
gcc, LibreOffice and law stay unseen, and no non-commercial data is used.
"""

import random
from pathlib import Path

import corpora
import torch
from gate_examples import DOMAINS, NEWS, REPETITIVE, UNATTENDED, Lesson, Lessons, unattended
from gate_training import Groups, command, grouped
from safetensors.torch import save_file

from omoide.core.cache import cache_folder
from omoide.core.seams import Prediction
from omoide.methods.translation.gated.datastore import Evidence
from omoide.methods.translation.gated.gate import SHIPPED, Gate
from omoide.methods.translation.gated.key_features import Examples
from omoide.models.loading import load_model
from omoide.models.model import Model
from omoide.search.datastore.keys import forcing_batches

HELD_OUT = 10  # Every tenth sentence is only scored.
WEIGHTS = {"postgres-en-de own": 4, "postgres-en-de smaller": 2}  # These are most like real use.


def observe(model: Model, lessons: list[Lesson]) -> dict[str, torch.Tensor]:
    """Teacher-forced features, by kind of meeting."""
    columns: dict[str, list[torch.Tensor]] = {}
    chance = random.Random(0)
    for batch in forcing_batches(model, [lesson.tokens for lesson in lessons]):
        forced = model.force(*zip(*(lessons[place].tokens for place in batch), strict=True))
        for row, lesson in enumerate(lessons[place] for place in batch):
            source, target = lesson.tokens
            reference, own = torch.tensor([target]), (slice(row, row + 1), slice(len(target)))
            prediction = Prediction(forced.log_probs[own], forced.states[own])
            log_probs = prediction.log_probs.gather(2, model.readable(reference)[..., None])
            for kind, entries in lesson.meetings:
                if not entries:
                    continue
                hits, keys = zip(*entries, strict=True)
                if chance.random() < UNATTENDED:
                    keys = [*map(unattended, keys)]
                evidence = Evidence(model, [Examples(source, hits, keys)])
                seen = evidence.observe(prediction, reference[:, :-1], [0])
                observed = {
                    "features": seen.features[0].half(),
                    "present": seen.present[0],
                    "right": ((seen.neighbours.tokens == reference[..., None]) & seen.present)[0],
                    "log_probs": log_probs[0, :, 0],
                    "held_out": torch.full([len(target)], lesson.number % HELD_OUT == 0),
                }
                for name, column in observed.items():
                    columns.setdefault(f"{kind}/{name}", []).append(column)
    return {name: torch.cat(parts) for name, parts in columns.items()}


def gather(data: Path, fresh: bool) -> Groups:
    model = load_model(corpora.SMALL_MODEL, corpora.LANGUAGES)
    folder = cache_folder("benchmarks", "gate", model.fingerprint)
    courses = [(corpus, Lessons.natural) for corpus in (*DOMAINS, NEWS)]
    courses += [(corpus, Lessons.renamed) for corpus in DOMAINS]
    courses += [(corpus, Lessons.repetitive) for corpus in REPETITIVE]
    courses += [(corpus, Lessons.swapped) for corpus in (*DOMAINS, NEWS)]
    groups: Groups = {}
    for corpus, course in courses:
        path = folder / f"{corpus}.{course.__name__}.safetensors"
        if fresh or not path.exists():
            print(f"observing {path.stem}", flush=True)
            with model.running():
                save_file(observe(model, list(course(Lessons(data, model, corpus)))), path)
        groups |= grouped(corpus, path)
    return groups


if __name__ == "__main__":
    command(corpora.parser(__doc__), Gate, gather, WEIGHTS, output=SHIPPED, steps=14_000, width=96)
