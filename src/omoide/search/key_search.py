"""Searching a large table of keys: exactly while that is quick, and else through Faiss."""

import copy
from collections.abc import Callable
from typing import Protocol, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from omoide.core.progress import Progress, silent
from omoide.memory.derived import Derived
from omoide.search.datastore import KeyMatrix, nearest

LARGEST_EXACT = 16_384  # keys; beyond, reading them all takes longer than a small model's step

States = NDArray[np.float16]  # [keys, dimensions]
Checksum = Callable[[int], int]  # of that many first keys


class KeySearch(Protocol):
    def nearest(self, queries: Tensor, k: int) -> tuple[Tensor, Tensor]:
        """Squared distances and rows [queries, k], nearest first; infinite where keys run out."""

    def among(self, allowed: NDArray[np.bool_]) -> Self:
        """The same search over only some rows."""


class ExactSearch:
    def __init__(self, states: States, device: torch.device) -> None:
        self._matrix = KeyMatrix([states], device)
        self._norms = self._matrix.norms

    def nearest(self, queries: Tensor, k: int) -> tuple[Tensor, Tensor]:
        return nearest(queries, [self._matrix], k)

    def among(self, allowed: NDArray[np.bool_]) -> Self:
        narrowed = copy.copy(self)
        narrowed._matrix = copy.copy(self._matrix)
        is_allowed = torch.from_numpy(allowed).to(self._norms.device)
        narrowed._matrix.norms = self._norms.where(is_allowed, torch.inf)
        return narrowed


def key_search(
    states: States,
    checksum: Checksum,
    derived: Derived,
    name: str,
    device: torch.device,
    progress: Progress = silent,
) -> KeySearch:
    """A search that suits the size. Any index is kept under `name`."""
    if len(states) <= LARGEST_EXACT:
        return ExactSearch(states, device)
    from omoide.search.quantised import QuantisedSearch, current_index

    return QuantisedSearch(states, current_index(states, checksum, derived, name, progress))


def passing_search(states: States) -> KeySearch:
    """One on the CPU, of which nothing is kept."""
    if len(states) <= LARGEST_EXACT:
        return ExactSearch(states, torch.device("cpu"))
    from omoide.search.quantised import QuantisedSearch, fill, trained_index

    return QuantisedSearch(states, fill(trained_index(states), states, silent))
