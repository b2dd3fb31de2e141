"""What a method is given to work with."""

from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

from omoide.core.entries import Entry
from omoide.core.progress import Progress, silent
from omoide.core.seams import Mixer, Retriever
from omoide.memory.memory import Memory
from omoide.models.model import Model
from omoide.search.key_rows import Keys
from omoide.search.keys import KeyStore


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

    def stores(self, is_short: bool) -> list[KeyStore]:
        """One for each memory."""
        return [KeyStore(memory, self.model, self.raw, is_short) for memory in self.memories]

    def make_keys(self, is_short: bool) -> int:
        return sum(store.index(self.progress) for store in self.stores(is_short))

    def keys_of(self, entries: Iterable[Entry], is_short: bool) -> dict[Entry, Keys]:
        """The entries' keys. All that are missing are made together, in full batches."""
        distinct = dict.fromkeys(entries)
        keys: dict[Entry, Keys] = {}
        for memory, store in zip(self.memories, self.stores(is_short), strict=True):
            path = str(memory.path)
            if its_own := [entry for entry in distinct if entry.memory == path]:
                keys |= zip(its_own, store.get(its_own), strict=True)
        return keys


@runtime_checkable
class TokenMethod(Protocol):
    """The options of a method that works through a mixer."""

    def mixer(self, resources: Resources) -> Mixer: ...
