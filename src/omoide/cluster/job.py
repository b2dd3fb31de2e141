"""A job as it is sent to the workers: running it there, and fetching its results."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import ray

from omoide.cluster.file_transfer import FileTransfer, files_at
from omoide.cluster.scratch_folders import scratch_folder
from omoide.core.errors import ClusterError, OmoideError
from omoide.core.progress import silent
from omoide.core.workers import Factory, Result, require_same_model, using
from omoide.memory.replica import Replica
from omoide.models.threads import set_worker_thread

VERSION = version("omoide")
RETRIES = 5  # of work whose process or machine has died

_tools: dict[str, object] = {}  # A worker keeps the last one that it made.


@dataclass(frozen=True)
class ClusterJob:
    run: str  # identifies the command, and names its scratch folder
    name: str
    factory: Factory[Any]
    files: FileTransfer
    places: Mapping[str, str]  # of the factory's local paths, within the transferred files
    stores: Mapping[str, Any]  # those that the driver built for all the workers
    version: str

    @classmethod
    def packed(
        cls,
        run: str,
        name: str,
        factory: Factory[Any],
        replicas: Sequence[Replica] | None = None,
        stores: Mapping[str, Any] | None = None,
    ) -> "ClusterJob":
        files: dict[str, Path] = {}
        places = {}
        for field, path in local_paths(factory).items():
            place = places[field] = f"{field}/{path.name}"
            files |= {Path(place, n).as_posix(): file for n, file in files_at(path).items()}
        for number, replica in enumerate(replicas or ()):
            files |= {f"{number}/{place}": file for place, file in replica.files().items()}
        if replicas is not None:  # A worker needs only the originals' paths, to name its replicas.
            factory = replace(factory, memories=[each.path for each in replicas])
        return cls(run, name, factory, FileTransfer.of(files), places, stores or {}, VERSION)

    def tool(self) -> object:
        if self.version != VERSION:
            raise ClusterError(
                f"A worker has omoide {VERSION}; install {self.version} on every node."
            )
        folder = scratch_folder("cluster", self.run) / self.name
        if self.name not in _tools:
            _tools.clear()
            self.files.unpack(folder)
            paths = {field: str(folder / place) for field, place in self.places.items()}
            make, options = self.factory.make, replace(self.factory.options, **paths)
            if self.factory.memories is None:
                _tools[self.name] = make(options)
            else:
                numbered = enumerate(self.factory.memories)
                replicas = [Replica(folder / str(n), path) for n, path in numbered]
                with using(None, self):
                    _tools[self.name] = make(options, replicas, silent)
        return _tools[self.name]

    def once(self, name: str, make: Callable[[], Result | None]) -> Result | None:
        require_same_model(name in self.stores)
        store: Result | None = self.stores[name]
        return store

    def split(self, size: int, pieces: Iterable[Any], load: Callable[[Any], object]) -> None:
        """Only the driver splits."""


def local_paths(factory: Factory[Any]) -> dict[str, Path]:
    values = {field: getattr(factory.options, field) for field in factory.path_fields}
    paths = {f: Path(v).expanduser() for f, v in values.items() if v and not isinstance(v, bool)}
    return {field: path.absolute() for field, path in paths.items() if path.exists()}


def work_on(job: ClusterJob, work: Callable[[Any, Any], Result], item: object) -> Result:
    set_worker_thread(True)  # The other cores have workers of their own.
    return work(job.tool(), item)


def clean_up(run: str) -> None:
    _tools.clear()
    shutil.rmtree(scratch_folder("cluster", run), ignore_errors=True)


def fetched(references: Any) -> Any:
    try:
        return ray.get(references)
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, OmoideError):
            raise error.cause from None
        cause = str(error.cause).strip().rpartition("\n")[2].rstrip(".")
        raise ClusterError(
            f"A worker failed ({type(error.cause).__name__}: {cause}); check that every node has "
            "this omoide and room on its disk, and run the command again to resume."
        ) from error
    except ray.exceptions.RayError as error:
        raise ClusterError(
            f"The cluster keeps losing its work ({type(error).__name__}); check the nodes' memory "
            "with `ray status`, and run the command again to resume."
        ) from error
