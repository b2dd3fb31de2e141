"""An encoder-decoder's weights and layout, in terms that no longer depend on its family."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray

Array = NDArray[np.float32]
Activation = Literal["relu", "gelu", "gelu_tanh", "swish"]

ACTIVATIONS: dict[str, Activation] = {
    "relu": "relu",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "swish": "swish",
    "silu": "swish",
}


@dataclass(frozen=True)
class Linear:
    weight: Array  # [out, in]
    bias: Array | None

    def scaled(self, factor: float) -> "Linear":
        return Linear(self.weight * factor, None if self.bias is None else self.bias * factor)


@dataclass(frozen=True)
class Norm:
    gain: Array
    bias: Array | None  # None for T5's root-mean-square norm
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
class Stack:
    embedding: Array  # [vocabulary, dimensions]
    embedding_scale: float
    positions: Array | None  # [longest, dimensions]
    relative_bias: Array | None  # [2 · reach + 1, heads], by key position - query position
    embedding_norm: Norm | None
    layers: list[Layer]
    final_norm: Norm | None
    norm_first: bool
    heads: int


@dataclass(frozen=True)
class Blueprint:
    encoder: Stack
    decoder: Stack
    head: Linear


def covers(config: Any) -> bool:
    """Whether `read_blueprint` knows this kind of model."""
    activation = getattr(config, "dense_act_fn", None) or getattr(config, "activation_function", "")
    return config.model_type in _READERS and activation in ACTIVATIONS


def read_blueprint(model: Any) -> Blueprint:
    with torch.no_grad():
        return _READERS[model.config.model_type](model)


def _array(tensor: torch.Tensor) -> Array:
    return tensor.detach().float().numpy()


def _linear(module: Any) -> Linear:
    return Linear(_array(module.weight), None if module.bias is None else _array(module.bias))


def _read_t5(model: Any) -> Blueprint:
    config = model.config

    def norm(module: Any) -> Norm:
        return Norm(_array(module.weight), None, config.layer_norm_epsilon)

    def attention(sublayer: Any, inner: Any) -> Attention:
        return Attention(
            norm(sublayer.layer_norm), *map(_linear, (inner.q, inner.k, inner.v, inner.o))
        )

    def layer(sublayers: Any) -> Layer:
        own, *crossing, last = sublayers
        dense = last.DenseReluDense
        return Layer(
            attention(own, own.SelfAttention),
            attention(crossing[0], crossing[0].EncDecAttention) if crossing else None,
            FeedForward(
                norm(last.layer_norm),
                _linear(dense.wi_0 if config.is_gated_act else dense.wi),
                _linear(dense.wi_1) if config.is_gated_act else None,
                _linear(dense.wo),
                ACTIVATIONS[config.dense_act_fn],
            ),
        )

    def stack(module: Any) -> Stack:
        # All distances beyond this one share its bucket.
        reach = config.relative_attention_max_distance
        bias = module.block[0].layer[0].SelfAttention.compute_bias(reach + 1, 2 * reach + 1)
        return Stack(
            embedding=_array(module.embed_tokens.weight),
            embedding_scale=1.0,
            positions=None,
            relative_bias=_array(bias[0, :, reach].T),
            embedding_norm=None,
            layers=[layer(block.layer) for block in module.block],
            final_norm=norm(module.final_layer_norm),
            norm_first=True,
            heads=config.num_heads,
        )

    scale = config.d_model**-0.5 if config.scale_decoder_outputs else 1.0
    return Blueprint(
        stack(model.encoder), stack(model.decoder), _linear(model.lm_head).scaled(scale)
    )


def _read_bart_like(model: Any) -> Blueprint:
    config = model.config

    def norm(module: Any) -> Norm:
        return Norm(_array(module.weight), _array(module.bias), module.eps)

    def attention(inner: Any, its_norm: Any) -> Attention:
        return Attention(
            norm(its_norm),
            _linear(inner.q_proj).scaled(inner.head_dim**-0.5),
            *map(_linear, (inner.k_proj, inner.v_proj, inner.out_proj)),
        )

    def layer(module: Any) -> Layer:
        crosses = hasattr(module, "encoder_attn")
        return Layer(
            attention(module.self_attn, module.self_attn_layer_norm),
            attention(module.encoder_attn, module.encoder_attn_layer_norm) if crosses else None,
            FeedForward(
                norm(module.final_layer_norm),
                _linear(module.fc1),
                None,
                _linear(module.fc2),
                ACTIVATIONS[config.activation_function],
            ),
        )

    def positions(table: Any) -> Array:
        if config.model_type == "m2m_100":
            return _array(table.weights[table.padding_idx + 1 :])
        return _array(table.weight[getattr(table, "offset", 0) :])

    def stack(module: Any, heads: int) -> Stack:
        first, last = (
            getattr(module, name, None) for name in ("layernorm_embedding", "layer_norm")
        )
        return Stack(
            embedding=_array(module.embed_tokens.weight),
            embedding_scale=config.d_model**0.5 if config.scale_embedding else 1.0,
            positions=positions(module.embed_positions),
            relative_bias=None,
            embedding_norm=first and norm(first),
            layers=[layer(each) for each in module.layers],
            final_norm=last and norm(last),
            norm_first=config.model_type in ("mbart", "m2m_100"),
            heads=heads,
        )

    head = _linear(model.lm_head)
    if hasattr(model, "final_logits_bias"):
        head = replace(head, bias=_array(model.final_logits_bias[0]))
    return Blueprint(
        stack(model.model.encoder, config.encoder_attention_heads),
        stack(model.model.decoder, config.decoder_attention_heads),
        head,
    )


_READERS = {
    "t5": _read_t5,
    "marian": _read_bart_like,
    "m2m_100": _read_bart_like,  # NLLB too
    "bart": _read_bart_like,
    "mbart": _read_bart_like,
}
