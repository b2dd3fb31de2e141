"""What a method is given to train with."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol, runtime_checkable

from omoide.core.entries import Kind, Sides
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


@dataclass(frozen=True)
class Corpus:
    """For a method that makes its own network."""

    memories: Sequence[Memory]
    languages: Sides
    dev: Memory | None = None
    start: str | None = None  # a trained folder to draw on
    device: str | None = None
    batch_size: int | None = None
    seed: int = 0
    progress: Progress = silent
    cleanup: ExitStack = field(default_factory=ExitStack)  # closed when the run ends


@runtime_checkable
class ScratchTrainer(Protocol):
    """The options of a method that starts from random weights."""

    kind: ClassVar[Kind]  # of the entries that it learns from

    def from_scratch(self, corpus: Corpus) -> Objective[Any]: ...


class Trainer(Protocol):
    """The options of a method that learns."""

    def objective(self, materials: Materials) -> Objective[Any]: ...


@runtime_checkable
class CorrectionTrainer(Trainer, Protocol):
    """One that tells its model what to do in words, and also learns from plain text."""

    def load(self, name: str | None, languages: Sides, device: str | None) -> Model: ...
