"""A model spec: a transformer's weights and architecture, in one form for every family."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
Activation = Literal["relu", "gelu", "gelu_tanh", "swish"]


@dataclass(frozen=True)
class Linear:
    weight: Array  # [out, in]
    bias: Array | None

    def scaled(self, factor: float) -> "Linear":
        return Linear(self.weight * factor, None if self.bias is None else self.bias * factor)


@dataclass(frozen=True)
class Norm:
    gain: Array
    bias: Array | None  # None for a root-mean-square norm
    epsilon: float


@dataclass(frozen=True)
class Attention:
    norm: Norm
    query: Linear  # with the scale of the scores folded in
    key: Linear
    value: Linear
    output: Linear


@dataclass(frozen=True)
class FeedForward:
    norm: Norm
    activated: Linear
    multiplier: Linear | None  # in gated variants
    output: Linear
    activation: Activation


@dataclass(frozen=True)
class Layer:
    attention: Attention
    cross_attention: Attention | None
    feed_forward: FeedForward


@dataclass(frozen=True)
class Rotary:
    frequencies: Array  # [head size / 2]
    scale: float


@dataclass(frozen=True)
class LayerStack:
    embedding: Array  # [vocabulary, dimensions]
    embedding_scale: float
    positions: Array | None  # [longest, dimensions]
    relative_bias: Array | None  # [2 · reach + 1, heads], by key position - query position
    embedding_norm: Norm | None
    layers: list[Layer]
    final_norm: Norm | None
    norm_first: bool  # pre-norm, or else post-norm
    heads: int
    rotary: Rotary | None = None
    types: Array | None = None  # [types, dimensions], the token type embeddings


@dataclass(frozen=True)
class ModelSpec:
    encoder: LayerStack | None  # None for a causal model
    decoder: LayerStack
    head: Linear
