"""A blueprint as two ONNX graphs.

encoder: tokens [inputs, length], padding [inputs, 1, 1, length]
         → source_keys.i, source_values.i for each decoder layer
decoder: tokens [rows, n], starts [rows], padding, the encoder's outputs, keys.i, values.i
         → log_probs, states, next_keys.i, next_values.i

The caller binds next_keys.i to the memory of keys.i, so a step writes its n positions into
the cache and copies nothing.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from onnx import TensorProto

from omoide.models.blueprint import Attention, Blueprint, FeedForward, Linear, Norm, Stack
from omoide.models.graph import RUNTIME_DOMAIN, Graph

HIDDEN = -1e30  # added to the attention scores of padding and of the future


def convert(blueprint: Blueprint, folder: Path, int8: bool = True) -> None:
    _encoder(blueprint, Graph(int8)).save(folder / "encoder.onnx")
    _decoder(blueprint, Graph(int8)).save(folder / "decoder.onnx")


def _encoder(blueprint: Blueprint, g: Graph) -> Graph:
    stack = blueprint.encoder
    tokens = g.input("tokens", np.int64, ["inputs", "length"])
    bias = g.input("padding", np.float32, ["inputs", 1, 1, "length"])
    places = g("Range", 0, _size(g, tokens, 1), 1)
    if stack.relative_bias is not None:
        bias = g("Add", bias, _relative_bias(g, stack, _offsets(g, places, places)))

    def attend(attention: Attention, x: str) -> str:
        projected = g.linear(x, attention.query, attention.key, attention.value)
        query, keys, values = g.split(_to_heads(g, projected, 3 * stack.heads), 3, axis=1)
        return g.linear(_attention(g, query, keys, values, bias), attention.output)

    x = _embed(g, stack, tokens, places)
    for layer in stack.layers:
        x = _residual(g, stack, layer.attention.norm, x, partial(attend, layer.attention))
        forward = partial(_feed_forward, g, layer.feed_forward)
        x = _residual(g, stack, layer.feed_forward.norm, x, forward)
    x = _norm(g, stack.final_norm, x)

    for number, layer in enumerate(blueprint.decoder.layers):
        assert layer.cross_attention is not None
        for name, projection, order in (
            ("keys", layer.cross_attention.key, [0, 2, 3, 1]),  # transposed once, not each step
            ("values", layer.cross_attention.value, [0, 2, 1, 3]),
        ):
            heads = g("Reshape", g.linear(x, projection), [0, 0, blueprint.decoder.heads, -1])
            g.output(f"source_{name}.{number}", "Transpose", heads, perm=order)
    return g


def _decoder(blueprint: Blueprint, g: Graph) -> Graph:
    stack = blueprint.decoder
    heads = stack.heads
    head_size = len(stack.layers[0].attention.query.weight) // heads
    tokens = g.input("tokens", np.int64, ["rows", "n"])
    starts = g.input("starts", np.int64, ["rows"])
    padding = g.input("padding", np.float32, ["inputs", 1, 1, "length"])
    for number in range(len(stack.layers)):
        g.input(f"source_keys.{number}", np.float32, ["inputs", heads, head_size, "length"])
        g.input(f"source_values.{number}", np.float32, ["inputs", heads, "length", head_size])
        g.input(f"keys.{number}", np.float32, ["rows", heads, "capacity", head_size])
        g.input(f"values.{number}", np.float32, ["rows", heads, "capacity", head_size])

    places = g("Add", g("Gather", starts, 0), g("Range", 0, _size(g, tokens, 1), 1))
    offsets = _offsets(g, places, g("Range", 0, _size(g, "keys.0", 2), 1))
    bias = g("Where", g("Greater", offsets, 0), HIDDEN, 0.0)
    if stack.relative_bias is not None:
        bias = g("Add", bias, _relative_bias(g, stack, offsets))
    by_input = g("Concat", g("Shape", padding, end=1), [-1, heads * head_size], axis=0)
    by_row = g("Concat", g("Shape", tokens), [-1], axis=0)

    def attend_to_output(attention: Attention, number: int, x: str) -> str:
        projected = g.linear(x, attention.query, attention.key, attention.value)
        query, *new = g.split(_to_heads(g, projected, 3 * heads), 3, axis=1)
        keys, values = (
            g.output(f"next_{name}.{number}", "TensorScatter", f"{name}.{number}", part, starts)
            for name, part in zip(("keys", "values"), new, strict=True)
        )
        return g.linear(_attention(g, query, keys, values, bias), attention.output)

    def attend_to_source(attention: Attention, number: int, x: str) -> str:
        # The beams of an input query its keys together, as if they were further positions.
        query = _to_heads(g, g("Reshape", g.linear(x, attention.query), by_input), heads)
        keys, values = f"source_keys.{number}", f"source_values.{number}"
        read = _attention(g, query, keys, values, padding, keys_transposed=True)
        return g.linear(g("Reshape", read, by_row), attention.output)

    def feed_forward(block: FeedForward, x: str) -> str:
        if block is stack.layers[-1].feed_forward:
            g.output("states", "Identity", x)
        return _feed_forward(g, block, x)

    x = _embed(g, stack, tokens, places)
    for number, layer in enumerate(stack.layers):
        own, cross, block = layer.attention, layer.cross_attention, layer.feed_forward
        assert cross is not None
        x = _residual(g, stack, own.norm, x, partial(attend_to_output, own, number))
        x = _residual(g, stack, cross.norm, x, partial(attend_to_source, cross, number))
        x = _residual(g, stack, block.norm, x, partial(feed_forward, block))
    g.output("log_probs", "LogSoftmax", _head(g, blueprint, _norm(g, stack.final_norm, x)))
    return g


def _head(g: Graph, blueprint: Blueprint, x: str) -> str:
    """The output layer, in a basis where its input has no outliers to swamp an int8 scale.

    A few channels of T5's last state are a hundred times the rest. Moving half of their gain
    into the weights, and rotating both sides, cuts this layer's rounding error fortyfold.
    """
    stack, head = blueprint.decoder, blueprint.head
    gain = np.abs((stack.final_norm or stack.layers[-1].feed_forward.norm).gain)
    shrink = np.sqrt(np.maximum(gain, np.median(gain)))
    noise = np.random.default_rng(0).standard_normal((len(gain), len(gain)))
    rotation = np.linalg.qr(noise)[0].astype(np.float32)
    centred = head.weight - head.weight.mean(axis=0)  # shifts all logits alike
    rotated = g("MatMul", x, rotation / shrink[:, None])
    return g.linear(rotated, Linear(centred @ (rotation * shrink[:, None]), head.bias))


def _size(g: Graph, value: str, axis: int) -> str:
    return g("Gather", g("Shape", value), axis)


def _offsets(g: Graph, query_places: str, key_places: str) -> str:
    return g("Sub", key_places, g("Unsqueeze", query_places, [1]))  # [queries, keys]


def _relative_bias(g: Graph, stack: Stack, offsets: str) -> str:
    assert stack.relative_bias is not None
    reach = len(stack.relative_bias) // 2
    buckets = g("Add", g("Clip", offsets, -reach, reach), reach)
    return g("Gather", stack.relative_bias.T, buckets, axis=1)  # [heads, queries, keys]


def _embed(g: Graph, stack: Stack, tokens: str, places: str) -> str:
    x = g("Cast", g("Gather", stack.embedding.astype(np.float16), tokens), to=TensorProto.FLOAT)
    if stack.embedding_scale != 1:
        x = g("Mul", x, stack.embedding_scale)
    if stack.positions is not None:
        x = g("Add", x, g("Gather", stack.positions, places))
    return _norm(g, stack.embedding_norm, x)


def _norm(g: Graph, norm: Norm | None, x: str) -> str:
    if norm is None:
        return x
    if norm.bias is None:
        return g("RMSNormalization", x, norm.gain, epsilon=norm.epsilon)
    return g("LayerNormalization", x, norm.gain, norm.bias, epsilon=norm.epsilon)


def _residual(g: Graph, stack: Stack, norm: Norm, x: str, sublayer: Callable[[str], str]) -> str:
    if stack.norm_first:
        return g("Add", x, sublayer(_norm(g, norm, x)))
    return _norm(g, norm, g("Add", x, sublayer(x)))


def _to_heads(g: Graph, x: str, heads: int) -> str:
    return g("Transpose", g("Reshape", x, [0, 0, heads, -1]), perm=[0, 2, 1, 3])


def _attention(
    g: Graph, query: str, keys: str, values: str, bias: str, keys_transposed: bool = False
) -> str:
    # With a factor of 1, a single query would go to a kernel that adds in another order. Int8
    # rounding amplifies that last bit until a draft changes the output. Halving is exact,
    # and doubling by addition keeps the optimiser from folding the factor back to 1.
    product = partial(g, "FusedMatMul", domain=RUNTIME_DOMAIN)
    scores = product(g("Add", query, query), keys, transB=int(not keys_transposed), alpha=0.5)
    read = product(g("Softmax", g("Add", scores, bias)), values, alpha=0.5)
    return g("Reshape", g("Transpose", g("Add", read, read), perm=[0, 2, 1, 3]), [0, 0, -1])


def _feed_forward(g: Graph, block: FeedForward, x: str) -> str:
    hidden = g.linear(x, block.activated)
    match block.activation:
        case "relu":
            hidden = g("Relu", hidden)
        case "gelu":
            hidden = g("Gelu", hidden)
        case "gelu_tanh":
            hidden = g("Gelu", hidden, approximate="tanh")
        case "swish":
            hidden = g("Mul", hidden, g("Sigmoid", hidden))
    if block.multiplier is not None:
        hidden = g("Mul", hidden, g.linear(x, block.multiplier))
    never_negative = block.activation == "relu" and block.multiplier is None
    return g.linear(hidden, block.output, never_negative=never_negative)
