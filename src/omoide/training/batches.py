"""Shuffled, length-bucketed batches. A seed and a step determine a batch, so a run can resume."""

import math
import random
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Generic, TypeVar

from omoide.core.workers import batched

_POOL = 16  # batches whose examples are sorted by length together, to reduce padding

Item = TypeVar("Item")


class Batches(Generic[Item]):
    def __init__(self, items: Sequence[Item], size: int, length: Callable[[Item], int]) -> None:
        self._items, self._size, self._length = items, size, length
        self.per_epoch = math.ceil(len(items) / size)
        self._epoch = lru_cache(maxsize=1)(self._shuffled)

    def at(self, seed: int, step: int) -> Sequence[Item]:
        epoch, place = divmod(step, self.per_epoch)
        return self._epoch(seed, epoch)[place]

    def by_length(self, items: Sequence[Item]) -> list[Sequence[Item]]:
        return list(batched(sorted(items, key=self._length), self._size))

    def _shuffled(self, seed: int, epoch: int) -> list[Sequence[Item]]:
        rng = random.Random(f"{seed} {epoch}")
        pools = batched(rng.sample(self._items, len(self._items)), _POOL * self._size)
        batches = [batch for each in pools for batch in self.by_length(each)]
        return rng.sample(batches, len(batches))
