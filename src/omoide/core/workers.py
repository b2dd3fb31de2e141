"""The interface to a cluster's workers. Without a cluster, work runs in the calling process."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Generic, Protocol, TypeVar

from omoide.core.errors import ClusterError
from omoide.core.progress import Progress

Tool = TypeVar("Tool")
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Factory(Generic[Tool]):
    """Builds a model, a translator or a searcher on another machine.

    It calls `make(options)` or, if it has memories, `make(options, memories, progress)`.
    """

    make: Callable[..., Tool]
    options: Any  # a frozen dataclass
    path_fields: Sequence[str] = ()  # Where these name a local file or folder, it is sent along.
    memories: Sequence[Any] | None = None


@dataclass(frozen=True)
class _ModelSource:
    name: str
    fingerprint: str
    load: Callable[[str], Any]

    def loaded(self) -> Any:
        model = self.load(self.name)
        require_same_model(model.fingerprint == self.fingerprint)
        return model


def model_factory(
    load: Callable[..., Tool], name: str, fingerprint: str, **arguments: object
) -> Factory[Tool]:
    """Return a factory that loads a model by its name, and refuses another version of it."""
    source = _ModelSource(name, fingerprint, partial(load, **arguments))
    return Factory(_ModelSource.loaded, source, ["name"])


def require_same_model(is_same: bool) -> None:
    if not is_same:
        raise ClusterError(
            "A worker has another version of the model than this machine; "
            "name a folder that holds the model, which is then sent to the workers."
        )


class Shards(Protocol):
    """A sharded store. Each shard holds a contiguous range of its parts."""

    def ask(self, work: Callable[..., Result], *arguments: object) -> list[Result]:
        """Call `work(parts, *arguments)` on each shard, and return the results in order."""


class Workers(Protocol):
    def map(
        self, factory: Factory[Tool], work: Callable[[Tool, Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """Yield `work(tool, item)` for each item, in order, prefetching only a few items."""

    def answer(
        self,
        factory: Factory[Tool],
        work: Callable[[Tool, list[Item]], list[Result]],
        batches: Iterable[list[Item]],
        kind: type[Result],
        progress: Progress,
    ) -> Iterator[Result]:
        """Like `map`, for a factory with memories. An interrupted run resumes.

        The factory runs first on the driver, where it must load all that the workers will need.
        """


class Sharding(Protocol):
    """Lets a store that is too large for one worker be sharded while a factory runs."""

    def once(self, name: str, make: Callable[[], Result | None]) -> Result | None:
        """Make a store once, on the driver. The workers get that store by its name."""

    def split(
        self, size: int, pieces: Iterable[Item], load: Callable[[Item], object]
    ) -> Shards | None:
        """Load the pieces into shards, or return None if each worker has room for `size` bytes."""


_workers: ContextVar[Workers | None] = ContextVar("workers", default=None)
_splitting: ContextVar[Sharding | None] = ContextVar("splitting", default=None)

current_workers, current_sharding = _workers.get, _splitting.get


@contextmanager
def using(workers: Workers | None, splitting: Sharding | None = None) -> Iterator[None]:
    """Make these the current workers inside the block."""
    tokens = _workers.set(workers), _splitting.set(splitting)
    try:
        yield
    finally:
        _workers.reset(tokens[0])
        _splitting.reset(tokens[1])


class Portable(Protocol):
    @property
    def factory(self) -> Factory[Any] | None: ...


Loaded = TypeVar("Loaded", bound=Portable)


def distribute(
    model: Loaded, work: Callable[[Loaded, Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Run `work` on each item, in order: on the workers, if any, if the model has a factory."""
    if (workers := current_workers()) and model.factory:
        return workers.map(model.factory, work, items)
    return (work(model, item) for item in items)


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
