"""A memory's keys after dimension reduction and pruning.

The result is saved, and reused until the memory drifts or loses a merged key. Until then, new keys
are only projected, and the keys of removed entries are masked.
"""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from omoide.core.errors import StorageError
from omoide.core.progress import Progress
from omoide.memory.derived.key_log import LogRows
from omoide.memory.memory import Memory
from omoide.methods.language_model.efficient_knn_lm import pruning
from omoide.methods.language_model.efficient_knn_lm.pruning import Ids, Pruned
from omoide.methods.language_model.shared.tuning import DRIFT
from omoide.methods.resources import Resources
from omoide.models.tensors import half_precision
from omoide.search.datastore.key_search import KeySearch, Mask, key_search
from omoide.search.datastore.passage_store import StoreLoader, StoreShard
from omoide.search.datastore.table import States

PRUNINGS = "none", "random", "k-means", "rank", "merging"
PROJECTIONS = "pca", "random"
_SAMPLE = 32_768  # keys
_PARTS = "live", "projection", "rows", "weights", "states"


@dataclass(frozen=True)
class Reduction:
    dimensions: int | None  # a sixth of the key's, if None
    projection: str
    pruning: str
    keep: float

    def make(self, logged: LogRows, live: Ids, progress: Progress) -> tuple[Tensor, Pruned]:
        sample = logged.states[live[:: max(1, len(live) // _SAMPLE)]]
        width = sample.shape[1]
        dimensions = min(self.dimensions or max(2, width // 6), width)
        projection = principal_axes(sample, dimensions)
        if self.projection == "random":
            projection = _rotation(width)[:, :dimensions].contiguous()
        states, tokens = projected(logged.states, live, projection), logged.rows["token"][live]
        count = max(1, round(self.keep * len(live)))
        match self.pruning:
            case "random":
                pruned = pruning.at_random(states, count)
            case "k-means":
                pruned = pruning.by_clusters(states, tokens, progress)
            case "rank":
                pruned = pruning.by_rank(states, count, progress)
            case "merging":
                pruned = pruning.by_merging(states, tokens, progress)
            case _:
                pruned = pruning.unweighted(states, np.arange(len(live)))
        return projection, pruned._replace(rows=live[pruned.rows])


def principal_axes(sample: States, dimensions: int) -> Tensor:
    """PCA without whitening, as [width, dimensions]. A random rotation evens out the variance."""
    centred = torch.from_numpy(sample).float()
    centred -= centred.mean(0)
    axes: Tensor = torch.linalg.eigh((centred.T @ centred).double()).eigenvectors[:, -dimensions:]
    return axes.float() @ _rotation(dimensions)


def _rotation(size: int) -> Tensor:
    noise = torch.randn(size, size, generator=torch.Generator().manual_seed(0))
    rotation: Tensor = torch.linalg.qr(noise).Q
    return rotation


def projected(states: States, rows: Ids, projection: Tensor) -> States:
    parts = np.array_split(rows, len(rows) // _SAMPLE + 1)
    return np.concatenate(
        [half_precision(torch.from_numpy(states[p]).float() @ projection) for p in parts]
    )


@dataclass(frozen=True)
class ReducedSearch:
    """Searches the reduced keys, and returns rows of the unpruned datastore."""

    projection: Tensor
    rows: Tensor
    inner: KeySearch

    def nearest(self, queries: Tensor, k: int) -> tuple[Tensor, Tensor]:
        distances, places = self.inner.nearest(queries @ self.projection, k)
        return distances, self.rows[places]


class ReducedShards(StoreLoader):
    def __init__(self, resources: Resources, reduction: Reduction) -> None:
        super().__init__(resources.model, resources.memories, resources.progress)
        self._reduction = reduction
        self.name = "-".join(map(str, ["reduced", *astuple(reduction)]))
        self.folder = f"{resources.model.fingerprint}/{self.name}"

    def load_shard(self, memory: Memory, logged: LogRows, owners: Ids) -> StoreShard:
        saved = self._saved(memory, logged, owners)
        projection, pruned, covered = saved or self._made(memory, logged, owners)
        if covered < len(owners):
            new = np.arange(covered, len(owners))
            pruned = Pruned(
                np.append(pruned.rows, new),
                np.append(pruned.weights, np.ones_like(new)),
                np.concatenate([pruned.states, projected(logged.states, new, projection)]),
            )

        def checksum(count: int) -> int:
            rows = pruned.rows[:count].astype(np.int64)
            return zlib.crc32(
                rows.data, zlib.crc32(projection.numpy().data, logged.checksum(rows[-1] + 1))
            )

        device, name = self._model.engine.device, f"{self.folder}/ivf-pq"
        inner = key_search(pruned.states, checksum, memory.derived, name, device, self._progress)
        rows = torch.from_numpy(pruned.rows.astype(np.int64)).to(device)

        def among(allowed: Mask) -> ReducedSearch:
            return ReducedSearch(projection.to(device), rows, inner(allowed[pruned.rows]))

        weights = np.zeros(len(owners), np.float32)
        weights[pruned.rows] = pruned.weights
        return StoreShard(memory, logged, owners, among, weights)

    def _made(self, memory: Memory, logged: LogRows, owners: Ids) -> tuple[Tensor, Pruned, int]:
        projection, pruned = self._reduction.make(logged, np.flatnonzero(owners), self._progress)
        arrays: Sequence[NDArray[Any]] = (
            owners > 0,
            projection.numpy(),
            pruned.rows.astype(np.uint32),
            pruned.weights.astype(np.uint32),
            pruned.states,
        )
        for part, array in zip(_PARTS, arrays, strict=True):
            memory.derived.save_array(f"{self.folder}/{part}.npy", array)
        about = [logged.checksum(len(owners)), _digest(arrays)]
        with suppress(StorageError):
            memory.derived.save_json(f"{self.folder}/about.json", about)
        return projection, pruned, len(owners)

    def _saved(
        self, memory: Memory, logged: LogRows, owners: Ids
    ) -> tuple[Tensor, Pruned, int] | None:
        loaded = (memory.derived.load_array(f"{self.folder}/{part}.npy") for part in _PARTS)
        arrays = [array for array in loaded if array is not None]
        if len(arrays) < len(_PARTS):
            return None
        was_live, projection, *pruned = arrays
        about = memory.derived.load_json(f"{self.folder}/about.json")
        if about != [logged.checksum(was_live.size), _digest(arrays)]:
            return None
        is_live = owners[: len(was_live)] > 0
        gone, added = (was_live & ~is_live).sum(), len(owners) - len(was_live)
        # A merged key represents others, so it can be neither masked nor kept when one goes.
        is_merged = self._reduction.pruning in ("k-means", "merging")
        if (
            (is_live & ~was_live).any()
            or (gone and is_merged)
            or gone + added > DRIFT * was_live.sum()
        ):
            return None
        return torch.tensor(projection), Pruned(*pruned), len(was_live)


def _digest(arrays: Sequence[NDArray[Any]]) -> list[int]:
    """Checksums that tell whether the files belong together, without reading all the keys."""
    *small, states = arrays
    return [*(zlib.crc32(each.tobytes()) for each in (*small, states[-1:])), len(states)]
