"""The training data that each kind of trainable method is given, and the trainers' interfaces."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol, runtime_checkable

from omoide.core.entries import Kind, Sides
from omoide.core.errors import InputError
from omoide.core.progress import Progress, silent
from omoide.formats.questions import LabelledQuestion
from omoide.memory.memory import Memory
from omoide.methods.registry import name_of
from omoide.models.model import Model
from omoide.training.objective import Objective

MOST_CANDIDATES = 100


@dataclass(frozen=True)
class TrainingData:
    model: Model  # on the PyTorch engine; training changes its weights
    memories: Sequence[Memory]
    dev: Memory | None = None  # or else entries are held out
    batch_size: int | None = None
    raw: bool = False
    progress: Progress = silent
    passages: Sequence[Memory] = ()  # of correct text, beside memories of corrections


@dataclass(frozen=True)
class ScratchData:
    """The training data of a method that starts from random weights."""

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

    def from_scratch(self, data: ScratchData) -> Objective[Any]: ...


class Trainer(Protocol):
    """The options of a method that trains a pretrained model."""

    def objective(self, data: TrainingData) -> Objective[Any]: ...


@runtime_checkable
class CorrectionTrainer(Trainer, Protocol):
    """A trainer that loads its model with a prompt, and also trains on plain text."""

    def load(self, name: str | None, languages: Sides, device: str | None) -> Model: ...


@dataclass(frozen=True)
class RetrievalData:
    memories: Sequence[Memory]
    questions: Sequence[LabelledQuestion] = ()
    dev: Sequence[LabelledQuestion] = ()  # or else some are held out
    retriever: str | None = None
    model: str | None = None  # the reader
    device: str | None = None
    batch_size: int | None = None
    progress: Progress = silent
    cleanup: ExitStack = field(default_factory=ExitStack)  # It is closed when the run ends.


@dataclass(frozen=True)
class SearchTrainer:
    """The options of a method that trains a retriever or a reader."""

    result: ClassVar[str] = "--retriever"  # the flag that takes its folder

    @property
    def name(self) -> str:
        return name_of(self) or type(self).__name__

    def objective(self, data: RetrievalData) -> Objective[Any]:
        raise NotImplementedError

    def check_range(self, option: str, least: float, most: float) -> None:
        value = getattr(self, option)
        if value is not None and not least <= value <= most:
            raise InputError(f"The option {option} is {value}; set it from {least:,} to {most:,}.")
