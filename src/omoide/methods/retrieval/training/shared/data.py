"""What these methods are given to train with."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, ClassVar

from omoide.core.errors import InputError
from omoide.core.progress import Progress, silent
from omoide.formats.questions import Question
from omoide.memory.memory import Memory
from omoide.training.objective import Objective

MOST_CANDIDATES = 100


@dataclass(frozen=True)
class SearchMaterials:
    memories: Sequence[Memory]
    questions: Sequence[Question] = ()
    dev: Sequence[Question] = ()  # or else some are held out
    retriever: str | None = None
    model: str | None = None  # the reader
    device: str | None = None
    batch_size: int | None = None
    progress: Progress = silent
    cleanup: ExitStack = field(default_factory=ExitStack)  # It is closed when the run ends.


@dataclass(frozen=True)
class SearchTrainer:
    """The options of such a method."""

    name: ClassVar[str]
    result: ClassVar[str] = "--retriever"  # the flag that takes its folder

    def objective(self, materials: SearchMaterials) -> Objective[Any]:
        raise NotImplementedError

    def check_range(self, option: str, least: float, most: float) -> None:
        value = getattr(self, option)
        if value is not None and not least <= value <= most:
            raise InputError(f"The option {option} is {value}; set it from {least:,} to {most:,}.")
