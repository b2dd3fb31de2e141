"""Where search methods plug in. Apart from the other seams, so that searching needs no torch."""

from collections.abc import Sequence
from typing import Protocol

Ranking = list[tuple[int, float]]  # ids and scores, best first; of equals, the lower id


class Ranker(Protocol):
    """A search method at work on one memory. Each call sees the memory as it then is."""

    def rank(self, queries: Sequence[str], k: int) -> list[Ranking]:
        """Up to k entries for each query."""

    def prepare(self) -> int:
        """Make ahead of time all that ranking needs. Returns how many entries were new."""
