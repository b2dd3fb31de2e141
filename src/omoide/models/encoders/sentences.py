"""A text as one vector."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from omoide.models.encoders.reader import Floats, Ids, Reader
from omoide.models.encoders.recipe import normalised, read_recipe


class SentenceEncoder:
    """Vectors compare by their dot product. `changes` are to the checkpoint's own recipe."""

    def __init__(self, name: str, engine: str | None, device: str | None, **changes: Any) -> None:
        self.name = name
        self._reader = reader = Reader(name, "states", engine, device)
        self.recipe = recipe = replace(read_recipe(reader.checkpoint), **changes)
        reader.cut_at(recipe.longest or reader.longest)
        self.precision = reader.precision
        basis = reader.checkpoint.digest, self.precision, [*recipe.poolings], recipe.passage_prefix
        self.fingerprint = hashlib.sha256(f"vectors {basis}".encode()).hexdigest()[:16]

    def queries(self, texts: Sequence[str]) -> Floats:
        return self._vectors(self.recipe.query_prefix, texts)

    def passages(self, texts: Sequence[str]) -> Floats:
        return self._vectors(self.recipe.passage_prefix, texts)

    def _vectors(self, prefix: str, texts: Sequence[str]) -> Floats:
        recipe, reader = self.recipe, self._reader
        texts = [reader.shortened(prefix + text) for text in texts]
        left_out = 0
        if prefix and not recipe.pools_prefix:  # with any start token, but not the end token
            specials = reader.tokenizer.encode(prefix).special_tokens_mask
            left_out = len(specials) - specials[-1]
        pooled: dict[int, Floats] = {}
        for places, states, mask in reader.read(
            [t.lower() if recipe.lower_case else t for t in texts]
        ):
            mask[:, :left_out] = 0
            joined = np.concatenate([pool(states, mask, each) for each in recipe.poolings], 1)
            pooled |= zip(places, joined, strict=True)
        vectors = np.stack([pooled[place] for place in range(len(texts))])
        for layer in recipe.layers:
            vectors = layer(vectors)
        return normalised(vectors) if recipe.is_cosine else vectors


def pool(states: Floats, mask: Ids, mode: str) -> Floats:
    """[rows, length, dimensions] → [rows, dimensions], over the tokens that `mask` has."""
    rows, weights = np.arange(len(mask)), mask.astype(np.float32)
    positions = np.arange(1, mask.shape[1] + 1, dtype=np.float32)
    match mode:
        case "cls":
            pooled = states[rows, mask.argmax(1)]
        case "lasttoken":
            pooled = states[rows, (weights * positions).argmax(1)]
        case "max":
            pooled = states.max(1, where=mask[..., None] > 0, initial=-1e4)
        case _:
            weights = weights * positions if mode == "weightedmean" else weights
            totals = weights.sum(1, keepdims=True).clip(1e-9)
            divisors = np.sqrt(totals) if mode == "mean_sqrt_len_tokens" else totals
            pooled = np.einsum("rl,rld->rd", weights, states) / divisors
    return np.asarray(pooled, np.float32)
