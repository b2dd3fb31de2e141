"""What a method is given to train with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from omoide.core.entries import Sides
from omoide.core.progress import Progress, silent
from omoide.memory.memory import Memory
from omoide.models.model import Model
from omoide.training.objective import Objective


@dataclass(frozen=True)
class Materials:
    model: Model  # on the PyTorch engine; training changes its weights
    memories: Sequence[Memory]
    dev: Memory | None = None  # or else entries are held out
    batch_size: int | None = None
    raw: bool = False
    progress: Progress = silent
    passages: Sequence[Memory] = ()  # of correct text, beside memories of corrections


class Trainer(Protocol):
    """The options of a method that learns."""

    def objective(self, materials: Materials) -> Objective[Any]: ...


@runtime_checkable
class CorrectionTrainer(Trainer, Protocol):
    """One that tells its model what to do in words, and also learns from plain text."""

    def load(self, name: str | None, languages: Sides, device: str | None) -> Model: ...
