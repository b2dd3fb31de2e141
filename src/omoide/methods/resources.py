"""What a method is given to work with."""

from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

from omoide.core.entries import Entry
from omoide.core.progress import Progress, silent
from omoide.core.seams import Mixer, Retriever
from omoide.memory.memory import Memory
from omoide.models.model import Model
from omoide.search.keys import Keys, KeyStore


class Resources:
    def __init__(
        self,
        model: Model,
        memories: Sequence[Memory],
        retriever: Retriever,
        raw: bool = False,
        progress: Progress = silent,
    ) -> None:
        self.model = model
        self.memories = memories
        self.retriever = retriever
        self.raw = raw
        self.progress = progress
        self.stores = {str(memory.path): KeyStore(memory, model, raw) for memory in memories}

    def make_keys(self) -> int:
        return sum(store.index(self.progress) for store in self.stores.values())

    def keys_of(self, entries: Iterable[Entry]) -> dict[Entry, Keys]:
        """The entries' keys. All that are missing are made together, in full batches."""
        distinct = dict.fromkeys(entries)
        keys: dict[Entry, Keys] = {}
        for memory, store in self.stores.items():
            if its_own := [entry for entry in distinct if entry.memory == memory]:
                keys |= zip(its_own, store.get(its_own), strict=True)
        return keys


@runtime_checkable
class TokenMethod(Protocol):
    """The options of a method that works through a mixer."""

    def mixer(self, resources: Resources) -> Mixer: ...
