"""The callback through which long jobs report their progress. A job uses it like this:

with progress("Indexing", len(entries)) as advance:
    advance(len(batch))
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Advance = Callable[[int], object]

# Takes a job's description and its size, if known. The job reports each amount that it has done.
Progress = Callable[[str, int | None], AbstractContextManager[Advance]]


def silent(_description: str, _total: int | None) -> AbstractContextManager[Advance]:
    return nullcontext(lambda _amount: None)
