"""A Faiss IVF-PQ index, whose short list is scored again with the keys themselves.

The index numbers keys by their rows. New rows are added to it, and removed ones are masked at
each search, so no change waits for a new index.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import faiss
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from omoide.core import checksums
from omoide.core.errors import StorageError
from omoide.core.progress import Progress
from omoide.memory.derived.folder import Derived
from omoide.search.datastore.table import States

DIMENSIONS = 256  # that PCA keeps; two of them share a code of 4 bits
PROBES = 32  # lists that a query visits
SPARE = 192  # candidates beyond those asked for
OUTGROWN = 4  # times the keys for which it was trained
UNSAVED = 4096  # new keys that are quicker to add again than to save
_SLICE = 16_384  # keys widened at once
_RESCORED = 1 << 19  # numbers widened at once, so that they stay in the processor's cache

Checksum = Callable[[int], int]  # of that many first keys


class QuantisedSearch:
    def __init__(self, states: States, allowed: NDArray[np.bool_], index: Any) -> None:
        self._states = states
        self._index = index
        self._allowed = None if allowed.all() else np.packbits(allowed, bitorder="little")

    def nearest(self, queries: Tensor, k: int) -> tuple[Tensor, Tensor]:
        on_cpu = queries.cpu().contiguous()
        rows = torch.from_numpy(self._short_list(on_cpu.numpy(), k + SPARE))
        count = max(1, _RESCORED // (rows.shape[1] * on_cpu.shape[1]))
        parts = map(self._distances, on_cpu.split(count), rows.clamp(min=0).split(count))
        # Faiss fills up with -1.
        distances, best = torch.cat(list(parts)).where(rows >= 0, torch.inf).topk(k, largest=False)
        return distances.to(queries.device), rows.gather(1, best).clamp(min=0).to(queries.device)

    def _short_list(self, queries: NDArray[np.float32], length: int) -> NDArray[np.int64]:
        parameters = faiss.SearchParametersIVF()
        parameters.nprobe = PROBES
        if self._allowed is not None:
            selector = faiss.IDSelectorBitmap(len(self._allowed), faiss.swig_ptr(self._allowed))
            parameters.sel = selector
        faiss.omp_set_num_threads(torch.get_num_threads())
        rows: NDArray[np.int64] = self._index.search(queries, length, params=parameters)[1]
        return rows

    def _distances(self, queries: Tensor, rows: Tensor) -> Tensor:
        keys = torch.from_numpy(self._states.take(rows.numpy(), axis=0)).float()
        squared: Tensor = torch.linalg.vector_norm(keys.sub_(queries[:, None]), dim=-1).square_()
        return squared


def current_index(
    states: States, checksum: Checksum, derived: Derived, name: str, progress: Progress
) -> Any:
    """The saved index with any new keys, or a new one."""
    index, trained_for = _saved(checksum, derived, name)
    if index is None or len(states) > OUTGROWN * trained_for:
        index, trained_for = trained_index(states), len(states)
    known = index.ntotal
    fill(index, states, progress)
    if len(states) - known > UNSAVED or not known:
        serialised = faiss.serialize_index(index)
        derived.save_array(f"{name}.npy", serialised)
        of_index = checksums.checksum(serialised.data)  # Another process may replace either file.
        about = [len(states), checksum(len(states)), trained_for, of_index]
        with suppress(StorageError):
            derived.save_json(f"{name}.json", about)
    return index


def fill(index: Any, states: States, progress: Progress) -> Any:
    """Add the rows that the index lacks."""
    faiss.omp_set_num_threads(torch.get_num_threads())
    with progress("Indexing keys", len(states) - index.ntotal) as advance:
        for first in range(index.ntotal, len(states), _SLICE):
            index.add(part := states[first : first + _SLICE].astype(np.float32))
            advance(len(part))
    return index


def _saved(checksum: Checksum, derived: Derived, name: str) -> tuple[Any, int]:
    about, serialised = derived.load_json(f"{name}.json"), derived.load_array(f"{name}.npy")
    match about:
        case [int(count), of_keys, int(trained_for), of_index] if serialised is not None:
            if (of_keys, of_index) == (checksum(count), checksums.checksum(serialised.data)):
                return faiss.deserialize_index(serialised), trained_for
    return None, 0


def trained_index(states: States) -> Any:
    faiss.omp_set_num_threads(torch.get_num_threads())
    count, width = states.shape
    dimensions, lists = min(DIMENSIONS, width - width % 2), round(math.sqrt(count))
    index = faiss.index_factory(width, f"PCAR{dimensions},IVF{lists},PQ{dimensions // 2}x4fs")
    clustering = faiss.extract_index_ivf(index).cp
    clustering.niter, clustering.min_points_per_centroid = 8, 1
    sample = np.random.default_rng(0).choice(count, min(count, 40 * lists), replace=False)
    index.train(states[np.sort(sample)].astype(np.float32))
    return index
