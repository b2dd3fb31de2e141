"""Training on the neighbours of each target token, which are found once and kept."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from omoide.core.entries import Entry
from omoide.core.seams import Neighbours
from omoide.methods.resources import Resources
from omoide.methods.training.data import Materials
from omoide.methods.training.fine_tune import Batch
from omoide.methods.translation.shared.full_datastore import TYPICAL_K, median_distance
from omoide.methods.translation.shared.objective import (
    AugmentedObjective,
    cached_dedup_key,
    entry_of,
)
from omoide.search.datastore.key_rows import Keys
from omoide.search.datastore.key_search import passing_search

_SPARE = 32  # neighbours sought beyond k, in place of those that are an entry's own
_SAMPLE = 32  # entries that tell the typical distance


class NeighbourObjective(AugmentedObjective):
    """Without `itself`, the keys of a pair and of its duplicates are excluded from its search."""

    def __init__(self, name: str, options: Any, data: Materials, k: int, itself: bool) -> None:
        super().__init__(name, options, data)
        self._k, self._itself = k, itself
        self.resources.make_keys(is_short=False)
        memories = [*data.memories, *filter(None, [data.dev])]
        everything = Resources(self.resources.model, memories, self.resources.retriever, data.raw)
        self.keys = everything.keys_of([*self.entries, *map(entry_of, self.dev)], is_short=False)
        store = {entry: self.keys[entry] for entry in self.entries if self.keys[entry]}

        self._search = passing_search(np.concatenate([e.rows["vector"] for e in store.values()]))
        self._tokens = torch.from_numpy(np.concatenate([e.tokens for e in store.values()])).long()
        self._groups = {cached_dedup_key(entry.source): n for n, entry in enumerate(store)}
        groups = torch.tensor([self._groups[cached_dedup_key(entry.source)] for entry in store])
        self._owners = groups.repeat_interleave(torch.tensor([*map(len, store.values())]))
        self._found: dict[Entry, tuple[Tensor, Tensor]] = {}

        sample = Keys.joined(list(store.values())[:: max(1, len(store) // _SAMPLE)])
        nearest, _ = self._search.nearest(torch.from_numpy(sample.states), TYPICAL_K + 1)
        self.typical_distance = median_distance(nearest[:, 1:])

    def neighbours(self, batch: Batch) -> Neighbours:
        """The k nearest keys of each target token of the batch, as [tokens, k]."""
        entries = [entry_of(each) for each in batch]
        if missing := [entry for entry in entries if entry not in self._found]:
            self._find(missing)
        distances, rows = map(torch.cat, zip(*map(self._found.__getitem__, entries), strict=True))
        found = rows, self._tokens[rows], distances
        return Neighbours(*(each.to(self.model.engine.device) for each in found))

    def _find(self, entries: list[Entry]) -> None:
        keys = [self.keys[entry] for entry in entries]
        queries, lengths = torch.from_numpy(Keys.joined(keys).states), [*map(len, keys)]
        distances, rows = self._search.nearest(queries, self._k + (0 if self._itself else _SPARE))
        if not self._itself:
            own = torch.tensor(
                [self._groups.get(cached_dedup_key(each.source), -1) for each in entries]
            )
            is_own = self._owners[rows] == own.repeat_interleave(torch.tensor(lengths))[:, None]
            distances, best = distances.masked_fill(is_own, torch.inf).topk(self._k, largest=False)
            rows = rows.gather(1, best)
        parts = zip(distances.split(lengths), rows.split(lengths), strict=True)
        self._found |= zip(entries, parts, strict=True)
