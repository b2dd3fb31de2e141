"""A decoder's cross-attention to its source, averaged over the lower and the upper layers."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import torch
from torch import Tensor

from omoide.models.torch.hooks import outputs_of

# The last part of a cross-attention's name, and the names of its query, key and number of heads.
_MODULE_NAMES = {
    "EncDecAttention": ("q", "k", "n_heads"),
    "encoder_attn": ("q_proj", "k_proj", "num_heads"),
}

Layer = TypeVar("Layer")


def halves(layers: Sequence[Layer]) -> tuple[Sequence[Layer], Sequence[Layer]]:
    """The lower layers and the upper ones. A lone layer is both."""
    return layers[: max(1, len(layers) // 2)], layers[len(layers) // 2 :]


def by_halves(layers: Sequence[Tensor]) -> Tensor:
    """Average each layer's attention [rows, heads, n, length] into [rows, 2, n, length]."""
    return torch.stack([torch.cat([*half], 1).mean(1) for half in halves(layers)], 1)


def attention_of(query: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
    return (query.float() @ keys.float().mT + bias).softmax(-1)


class CrossAttentionProbe:
    """Recomputes a transformers model's cross-attention, which fused kernels do not keep."""

    def __init__(self, network: Any) -> None:
        self._layers: list[tuple[Any, ...]] = []
        for path, module in network.named_modules():
            names = _MODULE_NAMES.get(path.rpartition(".")[2], ())
            if names and all(hasattr(module, name) for name in names):
                parts = (getattr(module, name) for name in names)
                self._layers.append((*parts, getattr(module, "scaling", 1.0)))

    def recording(self) -> AbstractContextManager[dict[Any, Tensor]]:
        """Record the queries and keys that this thread computes, by their modules."""
        return outputs_of(module for layer in self._layers for module in layer[:2])

    def attention(self, recorded: dict[Any, Tensor], mask: Tensor) -> Tensor | None:
        if not self._layers or len(recorded) < 2 * len(self._layers):
            return None
        bias, layers = torch.where(mask.bool(), 0.0, -torch.inf)[:, None, None], []
        for *modules, heads, scale in self._layers:
            query, keys = (
                recorded[each].to(mask.device).unflatten(-1, (heads, -1)).transpose(1, 2)
                for each in modules
            )
            layers.append(attention_of(query * scale, keys, bias))
        return by_halves(layers)
