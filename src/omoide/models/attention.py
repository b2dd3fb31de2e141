"""Where a decoder looks in its source."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import torch
from torch import Tensor

from omoide.models.torch.hooks import outputs_of

# The last part of a cross-attention's name, and the names of its query, key and number of heads.
_CROSSINGS = {
    "EncDecAttention": ("q", "k", "n_heads"),
    "encoder_attn": ("q_proj", "k_proj", "num_heads"),
}

Layer = TypeVar("Layer")


def halves(layers: Sequence[Layer]) -> tuple[Sequence[Layer], Sequence[Layer]]:
    """The lower layers and the upper ones. A lone layer is both."""
    return layers[: max(1, len(layers) // 2)], layers[len(layers) // 2 :]


def by_halves(layers: Sequence[Tensor]) -> Tensor:
    """From each layer's attention [rows, heads, n, length], that of a `Prediction`."""
    return torch.stack([torch.cat([*half], 1).mean(1) for half in halves(layers)], 1)


def attention_of(query: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
    return (query.float() @ keys.float().mT + bias).softmax(-1)


class CrossAttention:
    """That of a transformers model. Its fused kernels keep none, so it is worked out again."""

    def __init__(self, network: Any) -> None:
        self._layers: list[tuple[Any, ...]] = []
        for path, module in network.named_modules():
            names = _CROSSINGS.get(path.rpartition(".")[2], ())
            if names and all(hasattr(module, name) for name in names):
                parts = (getattr(module, name) for name in names)
                self._layers.append((*parts, getattr(module, "scaling", 1.0)))

    def watching(self) -> AbstractContextManager[dict[Any, Tensor]]:
        """The queries and keys that this thread computes, by their modules."""
        return outputs_of(module for layer in self._layers for module in layer[:2])

    def of(self, seen: dict[Any, Tensor], mask: Tensor) -> Tensor | None:
        if not self._layers or len(seen) < 2 * len(self._layers):
            return None
        bias, layers = torch.where(mask.bool(), 0.0, -torch.inf)[:, None, None], []
        for *modules, heads, scale in self._layers:
            query, keys = (
                seen[each].to(mask.device).unflatten(-1, (heads, -1)).transpose(1, 2)
                for each in modules
            )
            layers.append(attention_of(query * scale, keys, bias))
        return by_halves(layers)
