"""Two batches at a time, so that one's Python runs while the other's network does."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from omoide.models.threads import thread_limit

LANES = 2

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread = threading.local()


def lane_count() -> int:
    return min(LANES, thread_limit())


def in_lane() -> bool:
    return getattr(_thread, "is_lane", False)


def set_in_lane(is_lane: bool) -> None:
    """Say whether this thread works beside another."""
    _thread.is_lane = is_lane


def in_lanes(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The last items start first: callers sort by length, and short ones even out the finish."""
    with ThreadPoolExecutor(LANES, initializer=set_in_lane, initargs=(True,)) as pool:
        return list(pool.map(work, reversed(items)))[::-1]
