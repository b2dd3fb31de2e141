"""Two batches at a time, so that one's Python runs while the other's network does."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

LANES = 2

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread = threading.local()


def in_lane() -> bool:
    return hasattr(_thread, "is_lane")


def in_lanes(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The last items start first: callers sort by length, and short ones even out the finish."""
    with ThreadPoolExecutor(
        LANES, initializer=setattr, initargs=(_thread, "is_lane", True)
    ) as pool:
        return list(pool.map(work, reversed(items)))[::-1]
