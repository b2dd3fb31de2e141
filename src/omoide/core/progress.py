"""How long jobs tell of their progress, without knowing who listens."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Advance = Callable[[int], object]

# Takes a job's description and its size, if known. The job reports each amount that it has done.
Progress = Callable[[str, int | None], AbstractContextManager[Advance]]


def silent(_description: str, _total: int | None) -> AbstractContextManager[Advance]:
    return nullcontext(lambda _amount: None)
