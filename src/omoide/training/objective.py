"""Where a method plugs into the training loop."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

from torch import Tensor, nn

Batch = TypeVar("Batch")


@dataclass(frozen=True)
class Score:
    """How well a network does on development data."""

    name: str
    value: float
    higher_is_better: bool = False
    others: Mapping[str, float] = field(default_factory=dict)  # further measures
    controls: Mapping[str, float] = field(default_factory=dict)  # this measure, of other systems
    note: str | None = None  # on what was scored

    def is_worse_than(self, other: "Score") -> bool:
        return self.value < other.value if self.higher_is_better else self.value > other.value


class Objective(Protocol[Batch]):
    """What is learnt, and from what. `done` is the part of the run that has passed, from 0 to 1.

    A checkpoint holds the module and nothing else of an objective, so all else must follow from
    the arguments. The loop seeds torch before each step.
    """

    learning_rate: float  # unless the user gives one
    steps_a_pass: int  # over the data

    @property
    def module(self) -> nn.Module:
        """Several networks go in a ModuleDict. Frozen weights stay as they are."""

    @property
    def paces(self) -> Mapping[str, float]:
        """Multiples of the learning rate, for the weights that they name."""

    @property
    def identity(self) -> Mapping[str, object]:
        """All that a resumed run must share, in JSON's types."""

    @property
    def gauges(self) -> Mapping[str, float]:
        """What the last loss showed besides. It is logged."""

    def batch(self, seed: int, step: int) -> Batch: ...

    def loss(self, batch: Batch, done: float) -> Tensor: ...

    def score(self, trained: bool) -> Score:
        """Of what the user had before the run, or of what it has made."""

    def save(self, folder: Path, done: float) -> None:
        """Write what a user of the result needs into an empty folder."""


def digest(texts: Iterable[str]) -> str:
    """What stands for an objective's data in its `identity`."""
    total = hashlib.sha256()
    for text in texts:
        total.update(text.encode())
    return total.hexdigest()[:16]
