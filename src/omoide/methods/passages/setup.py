"""What a search method is given to work with."""

from dataclasses import dataclass
from typing import Protocol

from omoide.core.progress import Progress, silent
from omoide.core.ranking import Ranker
from omoide.memory.memory import Memory


@dataclass(frozen=True)
class Setup:
    retriever: str | None = None  # an encoder's name or folder
    engine: str | None = None
    device: str | None = None
    progress: Progress = silent


class SearchMethod(Protocol):
    """The options of a method that ranks entries."""

    def ranker(self, memory: Memory, setup: Setup) -> Ranker: ...
