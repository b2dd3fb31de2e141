"""Sharding a datastore or a vector index that is too large for one worker over Ray actors."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import ray

from omoide.cluster.job import RETRIES, fetched
from omoide.core.errors import ClusterError
from omoide.core.workers import Item, Result
from omoide.memory.replica import Replica

ROOM = 0.5  # the share of a node's memory that its workers' copies of a store may take


class _Shard:
    """An actor with some parts of a store. If it dies, Ray restarts it from the same pieces."""

    def __init__(self, pieces: Sequence[Any], load: Callable[[Any], object]) -> None:
        self._parts = [load(ray.get(piece)) for piece in pieces]

    def ask(self, work: Callable[..., Result], *arguments: object) -> Result:
        return work(self._parts, *arguments)


@dataclass(frozen=True)
class Actors:
    handles: Sequence[Any]

    def ask(self, work: Callable[..., Result], *arguments: object) -> list[Result]:
        answers: list[Result] = fetched([h.ask.remote(work, *arguments) for h in self.handles])
        return answers


@dataclass
class Sharder:
    """Builds a job's stores on the driver, and starts the actors of those that are sharded."""

    replicas: Sequence[Replica]
    count: int | None  # of shards; None to split only what needs it
    stores: dict[str, Any] = field(default_factory=dict)
    _actors: list[Any] = field(default_factory=list)
    _pieces: list[Any] = field(default_factory=list)  # Ray drops an object that nobody holds.

    def once(self, name: str, make: Callable[[], Result | None]) -> Result | None:
        used = [set(each.derived.used) for each in self.replicas]
        store = self.stores[name] = make()
        for replica, before in zip(self.replicas, used, strict=True):
            replica.derived.used = before  # The workers need no copy of what shards hold.
        return store

    def split(
        self, size: int, pieces: Iterable[Item], load: Callable[[Item], object]
    ) -> Actors | None:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        count = shards_for(size, nodes, self.count)
        stored = [*map(ray.put, pieces)] if count else []
        if not stored:
            return None
        count = min(count, len(stored))
        ends = [len(stored) * number // count for number in range(count + 1)]
        # A shard claims no core, since the workers that wait for it give up theirs.
        actor = ray.remote(_Shard).options(
            num_cpus=0,
            memory=size // count,
            scheduling_strategy="SPREAD",
            max_restarts=RETRIES,
            max_task_retries=RETRIES,
        )
        handles = [actor.remote(stored[first:last], load) for first, last in pairwise(ends)]
        self._actors += handles
        self._pieces += stored
        notice = "A store of %.1f MB is split over %d shards."
        logging.getLogger(__name__).info(notice, size / 1e6, count)
        return Actors(handles)

    def close(self) -> None:
        while self._actors:
            ray.kill(self._actors.pop())
        self._pieces.clear()


def shards_for(size: int, nodes: Sequence[dict[str, float]], wanted: int | None = None) -> int:
    """Return 0 if every worker has room for its own copy, and otherwise one shard a core."""
    working = [node for node in nodes if node.get("CPU")]
    if not wanted and all(size * node["CPU"] <= ROOM * node["memory"] for node in working):
        return 0
    count = wanted or round(sum(node["CPU"] for node in working))
    if sum(node.get("memory", 0) // (size // count + 1) for node in nodes) < count:
        raise ClusterError(
            f"The store takes {size / 1e9:,.1f} GB, more than the cluster has room for; "
            "add nodes or shards, or choose a method that keeps less, such as gated or bm25."
        )
    return count
