"""What the scripts share that train a gate from random weights: a cache of features, and flags."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from benchmarks.data import corpora
from omoide.core.cache import cache_folder
from omoide.methods.mixing.gate_file import GATE_FILE
from omoide.methods.training.layers import seeded
from omoide.methods.translation.gated.training import GateObjective, concatenated, perplexity
from omoide.models.model import Model
from omoide.training.folder import RunFolder
from omoide.training.loop import run
from omoide.training.schedule import Schedule

HELD_OUT = 10  # Every tenth text is only scored.
LEARNING_RATE = 6e-3

Columns = Sequence[torch.Tensor]  # the arguments of a gate's `loss`
Extracted = Iterable[tuple[str, int, Columns]]  # an example's kind, its text's number, its tokens
Groups = dict[tuple[str, str], Columns]  # by "corpus kind", and by "train" or "dev"


def cached(
    model: Model, corpus: str, name: str, fresh: bool, extract: Callable[[], Extracted]
) -> Groups:
    path = cache_folder("benchmarks", "gate-features", model.fingerprint) / f"{corpus}.{name}"
    if fresh or not path.exists():
        print(f"extracting {path.name}", flush=True)
        parts = defaultdict(list)
        with model.running():
            for kind, number, columns in extract():
                parts[f"{corpus} {kind}/{'train' if number % HELD_OUT else 'dev'}"].append(columns)
        tensors = {
            f"{group}/{place}": column
            for group, its in parts.items()
            for place, column in enumerate(concatenated(its))
        }
        save_file(tensors, path)
    groups = defaultdict(list)
    for label, column in sorted(load_file(path).items()):
        group, split, _ = label.split("/")
        groups[group, split].append(column)
    return groups


def splits(groups: Groups, repeats: dict[str, int]) -> tuple[Columns, Columns]:
    """The training rows, of which `repeats` oversamples some groups, and the held-out ones."""
    training = concatenated(
        columns
        for (name, split), columns in groups.items()
        if split == "train"
        for _ in range(repeats.get(name, 1))
    )
    return training, concatenated(its for (_, split), its in groups.items() if split == "dev")


def train(objective: GateObjective, schedule: Schedule, output: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run(objective, schedule, RunFolder(Path(folder)))
        shutil.copyfile(Path(folder, GATE_FILE), output)


def main(
    description: str,
    new_gate: Callable[[int], torch.nn.Module],
    gather: Callable[[Path, bool], Groups],
    repeats: dict[str, int],
    **defaults: object,
) -> None:
    """Train on the groups that `gather` gives."""
    parser = corpora.parser(description)
    parser.add_argument("--output", type=Path)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--width", type=int)
    parser.add_argument("--fresh", action="store_true", help="ignore the cached features")
    parser.set_defaults(**defaults)
    arguments = parser.parse_args()

    groups = gather(arguments.data, arguments.fresh)
    dev = {name: columns for (name, split), columns in groups.items() if split == "dev"}
    gate = seeded(partial(new_gate, arguments.width))
    objective = GateObjective(gate, *splits(groups, repeats), identity={})
    schedule = Schedule(steps=arguments.steps, learning_rate=LEARNING_RATE, from_scratch=True)
    train(objective, schedule, arguments.output)

    print("held-out perplexity: the model alone → with the gate")
    for name, columns in dev.items():
        print(f"{name:26}{perplexity(None, columns):.3f} → {perplexity(gate, columns):.3f}")
