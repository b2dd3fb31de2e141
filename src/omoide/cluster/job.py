"""A job as it travels, and what a worker does with it."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from omoide.cluster.file_transfer import FileTransfer, files_at
from omoide.cluster.scratch_folders import scratch_folder
from omoide.core.errors import ClusterError
from omoide.core.workers import Order, Result, require_same_model, using
from omoide.memory.replica import Replica
from omoide.models.threads import set_worker_thread

VERSION = version("omoide")
RETRIES = 5  # of work whose process or machine has died

_tools: dict[str, object] = {}  # A worker keeps the last one that it made.


@dataclass(frozen=True)
class ClusterJob:
    run: str  # names the folder of all that one command sends
    name: str
    order: Order[Any]
    files: FileTransfer
    places: Mapping[str, str]  # of the order's paths, within the parcel
    memories: Sequence[Path] | None  # the originals' paths, for a tool that takes memories
    stores: Mapping[str, Any]  # what the driver made for all
    version: str

    @classmethod
    def packed(
        cls,
        run: str,
        name: str,
        order: Order[Any],
        replicas: Sequence[Replica] | None = None,
        stores: Mapping[str, Any] | None = None,
    ) -> "ClusterJob":
        files: dict[str, Path] = {}
        places = {}
        for argument, path in local_paths(order).items():
            place = places[argument] = f"{argument}/{path.name}"
            files |= {Path(place, n).as_posix(): file for n, file in files_at(path).items()}
        for number, replica in enumerate(replicas or ()):
            files |= {f"{number}/{place}": file for place, file in replica.files().items()}
        originals = None if replicas is None else [each.path for each in replicas]
        return cls(
            run, name, order, FileTransfer.of(files), places, originals, stores or {}, VERSION
        )

    def tool(self) -> object:
        if self.version != VERSION:
            raise ClusterError(
                f"A worker has omoide {VERSION}; install {self.version} on every node."
            )
        folder = scratch_folder("cluster", self.run) / self.name
        if self.name not in _tools:
            _tools.clear()
            self.files.unpack(folder)
            arguments = {**self.order.arguments, **self.order.paths}
            arguments |= {name: str(folder / place) for name, place in self.places.items()}
            if self.memories is not None:
                numbered = enumerate(self.memories)
                arguments["memory"] = [Replica(folder / str(n), path) for n, path in numbered]
            with using(None, None if self.memories is None else self):
                _tools[self.name] = self.order.make(**arguments)
        return _tools[self.name]

    def once(self, name: str, make: Callable[[], Result | None]) -> Result | None:
        require_same_model(name in self.stores)
        store: Result | None = self.stores[name]
        return store

    def split(self, size: int, pieces: Iterable[Any], load: Callable[[Any], object]) -> None:
        """Only the driver splits."""


def local_paths(order: Order[Any]) -> dict[str, Path]:
    given = {argument: Path(name).expanduser() for argument, name in order.paths.items() if name}
    return {argument: path.absolute() for argument, path in given.items() if path.exists()}


def work_on(job: ClusterJob, work: Callable[[Any, Any], Result], item: object) -> Result:
    set_worker_thread(True)  # The other cores have workers of their own.
    return work(job.tool(), item)


def clean_up(run: str) -> None:
    _tools.clear()
    shutil.rmtree(scratch_folder("cluster", run), ignore_errors=True)
