"""Where a cluster plugs in. Without one, each job runs in its caller."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Generic, Protocol, TypeVar

from omoide.core.errors import ClusterError
from omoide.core.progress import Progress

Tool = TypeVar("Tool")
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Order(Generic[Tool]):
    """What another machine is told, to make the same model, translator or searcher."""

    make: Callable[..., Tool]
    arguments: Mapping[str, Any]
    # Further arguments. Those that name a file or a folder of this machine travel with the job.
    paths: Mapping[str, str | None] = field(default_factory=dict)


def model_order(
    load: Callable[..., Tool], name: str, fingerprint: str, **arguments: object
) -> Order[Tool]:
    return Order(_loaded, {"load": load, "fingerprint": fingerprint, **arguments}, {"name": name})


def _loaded(load: Callable[..., Any], name: str, fingerprint: str, **arguments: object) -> Any:
    model = load(name, **arguments)
    require_same_model(model.fingerprint == fingerprint)
    return model


def require_same_model(is_same: bool) -> None:
    if not is_same:
        raise ClusterError(
            "A worker has another version of the model than this machine; "
            "name a folder that holds the model, which is then sent to the workers."
        )


class Shards(Protocol):
    """A store's parts, in their order, of which each shard holds a run."""

    def ask(self, work: Callable[..., Result], *arguments: object) -> list[Result]:
        """`work(its parts, *arguments)` from each shard."""


class Workers(Protocol):
    def map(
        self, order: Order[Tool], work: Callable[[Tool, Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """In order. Items are drawn only a little ahead of the results that are taken."""

    def answer(
        self,
        order: Order[Tool],
        work: Callable[[Tool, list[Item]], list[Result]],
        batches: Iterable[list[Item]],
        kind: type[Result],
        progress: Progress,
    ) -> Iterator[Result]:
        """As `map`, for a tool that takes `memory` and `progress`. If stopped, it resumes.

        The tool is first made here, where it must load all that it needs, and then on each worker.
        """


class Splitting(Protocol):
    """While a job's tool is made, a store that is too large for a worker may be split."""

    def once(self, name: str, make: Callable[[], Result | None]) -> Result | None:
        """Made where the job begins. A worker that asks for another name has another model."""

    def split(
        self, size: int, pieces: Iterable[Item], load: Callable[[Item], object]
    ) -> Shards | None:
        """Shards that each `load` some pieces. None if each worker has room for that many bytes."""


_workers: ContextVar[Workers | None] = ContextVar("workers", default=None)
_splitting: ContextVar[Splitting | None] = ContextVar("splitting", default=None)

current_workers, current_splitting = _workers.get, _splitting.get


@contextmanager
def using(workers: Workers | None, splitting: Splitting | None = None) -> Iterator[None]:
    tokens = _workers.set(workers), _splitting.set(splitting)
    try:
        yield
    finally:
        _workers.reset(tokens[0])
        _splitting.reset(tokens[1])


class Portable(Protocol):
    @property
    def order(self) -> Order[Any] | None: ...


Loaded = TypeVar("Loaded", bound=Portable)


def spread(
    model: Loaded, work: Callable[[Loaded, Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """`work` on each item, in order: by the workers, if there are any and the model can travel."""
    if (workers := current_workers()) and model.order:
        return workers.map(model.order, work, items)
    return (work(model, item) for item in items)


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
