"""Attention over the tokens of some entries, as a chance to copy each:

p(y) = g · Σᵢ aᵢ · 1[tokenᵢ = y] + (1 − g) · p_model(y)
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from omoide.core.entries import Entry
from omoide.core.seams import Neighbours
from omoide.search.datastore.table import Datastore

MOST_COPIED = 64  # slots a step; what the rest would give stays with the model

Target = tuple[Entry, Sequence[int]]


@dataclass(frozen=True)
class Slots:
    """One slot for each token of the targets that were retrieved for each input."""

    table: Datastore
    keys: Tensor  # [inputs, slots], rows of the table; -1 beyond an input's own
    tokens: Tensor  # [inputs, slots]

    @classmethod
    def of(cls, inputs: Sequence[Sequence[Target]], device: torch.device) -> "Slots":
        """Lay out the inputs' targets. At least one input must have a target."""
        entries, targets = zip(*(target for its in inputs for target in its), strict=True)
        table = Datastore.of(entries, [*map(len, targets)], np.concatenate(targets))
        sizes = [sum(len(tokens) for _, tokens in its) for its in inputs]
        keys = pad_sequence([*torch.arange(sum(sizes)).split(sizes)], True, -1)
        return cls(table, keys.to(device), torch.from_numpy(table.tokens)[keys].to(device))

    def spread(self, values: Tensor) -> Tensor:
        """Gather values by row of the table into values by [input, slot]."""
        return values[self.keys.clamp(min=0)]

    def strongest(self, rows: Sequence[int], weights: Tensor) -> tuple[Neighbours, Tensor]:
        """The slots of the largest `weights` [rows, n, slots], as neighbours, and those weights."""
        weights, places = weights.topk(min(MOST_COPIED, weights.shape[-1]))
        inputs = torch.tensor(rows, device=places.device)[:, None, None]
        keys, tokens = self.keys[inputs, places].clamp(min=0), self.tokens[inputs, places]
        return Neighbours(keys, tokens, -weights.log()), weights


def attention(scores: Tensor, is_real: Tensor) -> Tensor:
    """The softmax of `scores` [rows, n, slots]. A row without slots gets zeros, not NaN."""
    return scores.masked_fill(~is_real[:, None], -1e30).softmax(-1) * is_real[:, None]


def copying_losses(own: Tensor, weights: Tensor, tokens: Tensor, targets: Tensor) -> Tensor:
    """−log p of each of the `targets` [rows, n] that is no padding.

    `own` are the model's losses, and `weights` [rows, n, slots] are g · a for the slots' `tokens`.
    """
    is_real = targets >= 0
    copied = (weights * (tokens[:, None] == targets[..., None])).sum(-1)[is_real]
    rest = (1 - weights.sum(-1))[is_real].clamp(min=1e-6)
    return -torch.logaddexp(copied.clamp(min=1e-30).log(), rest.log() - own)
