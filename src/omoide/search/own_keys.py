"""Exact search where each input of a batch has keys of its own."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from omoide.models.tensors import wide_product
from omoide.search.datastore import KeyMatrix, States


class OwnKeys(Protocol):
    def nearest(
        self, queries: Tensor, inputs: Sequence[int], k: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        """For queries [inputs, m, dimensions]: the nearest keys' distances and their places among
        the input's, and the mean distance to all of those [inputs, m, 1].

        Distances are squared, short of the query's squared norm, and infinite where keys run out.
        """


def own_keys(parts: Sequence[Sequence[States]], device: torch.device) -> OwnKeys:
    return Ragged(parts, device) if device.type == "cpu" else Padded(parts, device)


class Ragged:
    """An input at a time. A CPU waits for memory, and so must read no padding."""

    def __init__(self, parts: Sequence[Sequence[States]], device: torch.device) -> None:
        self._matrices = [KeyMatrix(each, device) if each else None for each in parts]

    def nearest(
        self, queries: Tensor, inputs: Sequence[int], k: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        nearest = queries.new_full((*queries.shape[:2], k), torch.inf)
        places = torch.zeros_like(nearest, dtype=torch.int64)
        mean = queries.new_zeros(*queries.shape[:2], 1)
        for group, number in enumerate(inputs):
            if matrix := self._matrices[number]:
                found, distances = min(k, len(matrix)), matrix.distances(queries[group])
                best = distances.topk(found, largest=False)
                nearest[group, :, :found], places[group, :, :found] = best
                mean[group] = distances.mean(1, keepdim=True)
        return nearest, places, mean


class Padded:
    """All inputs in one product, in half precision on CUDA. A GPU waits for its orders."""

    def __init__(self, parts: Sequence[Sequence[States]], device: torch.device) -> None:
        sizes = torch.tensor([sum(map(len, each)) for each in parts], device=device)
        longest = max(sum(map(len, each)) for each in parts)
        flat = torch.from_numpy(np.concatenate([part for each in parts for part in each]))
        places = torch.arange(longest, device=device)
        rows = ((sizes.cumsum(0) - sizes)[:, None] + places).clamp(max=len(flat) - 1)
        is_real = (places < sizes[:, None])[:, None]  # [inputs, 1, longest]
        keys = flat.to(device, torch.float16 if device.type == "cuda" else torch.float32)[rows]
        norms = torch.linalg.vector_norm(keys, dim=-1, dtype=torch.float32).square()[:, None]
        self._all = keys, norms, is_real, is_real / sizes.clamp(min=1)[:, None, None]
        self._live: tuple[Sequence[int], Sequence[Tensor]] = [*range(len(parts))], self._all

    def nearest(
        self, queries: Tensor, inputs: Sequence[int], k: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        if [*inputs] != self._live[0]:
            live = torch.tensor(inputs, device=queries.device)
            self._live = [*inputs], [each[live] for each in self._all]
        keys, norms, is_real, weights = self._live[1]
        distances = torch.add(norms, wide_product(queries, keys), alpha=-2)
        mean = (distances * weights).sum(-1, keepdim=True)
        distances = distances.where(is_real, torch.inf)
        if (missing := k - distances.shape[-1]) > 0:
            distances = torch.nn.functional.pad(distances, (0, missing), value=torch.inf)
        nearest, places = distances.topk(k, largest=False)
        return nearest, places, mean
