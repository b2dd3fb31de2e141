"""The base of mixings whose neighbours come from a datastore of passages."""

from omoide.core.entries import Entry
from omoide.core.seams import Mixing
from omoide.search.datastore.passage_store import PassageStore


class PassageMixing(Mixing):
    """A subclass sets `store`, and adds `step`."""

    store: PassageStore

    def entry(self, key: int) -> Entry | None:
        return self.store.entry(key)

    def continuation(self, key: int, length: int) -> list[int]:
        return self.store.continuation(key, length)
