"""The Ray driver: the command's own process, which hands out batches and does all the writing."""

import logging
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from omoide.cluster.file_transfer import files_at
from omoide.cluster.job import RETRIES, VERSION, ClusterJob, clean_up, fetched, local_paths, work_on
from omoide.cluster.journal import Journal
from omoide.cluster.scratch_folders import scratch_folder
from omoide.cluster.shards import Sharder
from omoide.core.cache import stamp
from omoide.core.progress import Progress
from omoide.core.workers import Factory, Item, Result, Tool, using
from omoide.memory.replica import Replica

PREFETCH = 2  # batches for each worker, so that a slow one holds up no other
_CLEANING_SECONDS = 10

logger = logging.getLogger(__name__)


class Driver:
    def __init__(self, shards: int | None, on_gpus: bool) -> None:
        self._shards, self._unit = shards, "GPU" if on_gpus else "CPU"
        self._task: Any = ray.remote(work_on).options(num_gpus=int(on_gpus), max_retries=RETRIES)
        self._run = secrets.token_hex(8)
        self._journals: list[Journal[Any]] = []
        self._sharders: list[Sharder] = []

    def __enter__(self) -> "Driver":
        if not self._size():
            logger.warning(f"The cluster has no {self._unit} yet, so work waits for one to join.")
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        for sharder in self._sharders:  # A job that was left unfinished still has its shards.
            sharder.close()
        for journal in self._journals if kind is None else ():
            journal.discard()
        if kind is KeyboardInterrupt:
            logger.info("Stopped; run the command again to resume.")
        clean_up(self._run)
        task: Any = ray.remote(num_cpus=0)(clean_up)
        with suppress(ray.exceptions.RayError):
            working = {n["NodeID"] for n in ray.nodes() if self._unit in n["Resources"]}
            others = working - {ray.get_runtime_context().get_node_id()}
            places = [NodeAffinitySchedulingStrategy(id, soft=False) for id in others]
            cleaning = [task.options(scheduling_strategy=p).remote(self._run) for p in places]
            ray.wait(cleaning, num_returns=len(cleaning), timeout=_CLEANING_SECONDS)

    def map(
        self, factory: Factory[Tool], work: Callable[[Tool, Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        job = cache(lambda: ray.put(ClusterJob.packed(self._run, secrets.token_hex(8), factory)))
        started = (self._task.remote(job(), work, item) for item in items)
        return map(fetched, self._prefetched(started))

    def answer(
        self,
        factory: Factory[Tool],
        work: Callable[[Tool, list[Item]], list[Result]],
        batches: Iterable[list[Item]],
        kind: type[Result],
        progress: Progress,
    ) -> Iterator[Result]:
        remaining = iter(batches)
        if (first := next(remaining, None)) is None:
            return
        with TemporaryDirectory(dir=scratch_folder("cluster", self._run)) as folder:
            numbered = enumerate(factory.memories or ())
            replicas = [Replica.of(memory, Path(folder, str(n))) for n, memory in numbered]
            sharder = Sharder(replicas, self._shards)
            self._sharders.append(sharder)
            with using(self, sharder):
                factory.make(factory.options, replicas, progress)
            name = secrets.token_hex(8)
            job = ray.put(ClusterJob.packed(self._run, name, factory, replicas, sharder.stores))
            # The first batch tells this job from others with the same settings.
            identity = first, sorted(sharder.stores), _settings(factory, work, replicas)
            self._journals.append(journal := Journal(identity, kind))
        if journal.has_results():
            logger.info("Resuming: what an earlier run finished is not done again.")
        with closing(sharder):
            planned = ((batch, journal.read(batch)) for batch in chain([first], remaining))
            started = (
                (batch, known or self._task.remote(job, work, batch)) for batch, known in planned
            )
            for batch, results in self._prefetched(started):
                if not isinstance(results, list):
                    journal.write(batch, results := fetched(results))
                yield from results

    def _prefetched(self, started: Iterator[Item]) -> Iterator[Item]:
        """Prefetch, since drawing an item starts its work. Nodes may join, so the depth varies."""
        waiting: deque[Item] = deque()
        for each in started:
            waiting.append(each)
            while len(waiting) > PREFETCH * max(1, self._size()):
                yield waiting.popleft()
        while waiting:
            yield waiting.popleft()

    def _size(self) -> int:
        return int(ray.cluster_resources().get(self._unit, 0))


def _settings(factory: Factory[Any], work: object, replicas: Sequence[Replica]) -> object:
    """Return all that a batch's results depend on, apart from the models."""
    sent = [file for path in local_paths(factory).values() for file in files_at(path).values()]
    settings = [p for r in replicas for p in r.files().values() if p.name.endswith(".json")]
    return (
        VERSION,
        factory.options,
        getattr(work, "keywords", None),
        [(each.path, each.revision(), each.hidden) for each in replicas],
        [stamp(file) for file in sent],
        [path.read_bytes() for path in settings],
    )
