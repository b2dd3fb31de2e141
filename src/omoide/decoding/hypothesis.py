"""What decoding produces: tokens, and the neighbour behind each."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from omoide.core.entries import Entry
from omoide.core.seams import Mixing, Scores


@dataclass(frozen=True, slots=True)
class Choice:
    """One token of an output."""

    token: int
    key: int | None = None  # the neighbour that gave it most
    share: float = 0.0  # the part of its probability that the memory gave


@dataclass(frozen=True, slots=True)
class Hypothesis:
    tokens: list[int]  # with the end token, unless the length limit came first
    entries: list[Entry | None]  # behind each token, where the memory outweighed the model

    @classmethod
    def of(cls, choices: Sequence[Choice], mixing: Mixing | None) -> "Hypothesis":
        entries = [
            mixing.entry(choice.key)
            if mixing and choice.key is not None and choice.share >= 0.5
            else None
            for choice in choices
        ]
        return cls([choice.token for choice in choices], entries)


def read_choices(scores: Scores, positions: Tensor, columns: Tensor) -> list[Choice]:
    """Interpret columns of the scores. `positions` count through rows and positions alike."""
    if scores.neighbours is None or scores.weights is None:
        return [Choice(column) for column in columns.tolist()]
    suggested = scores.neighbours.tokens.flatten(0, 1)[positions]  # [choices, k]
    vocabulary = scores.log_probs.shape[-1] - suggested.shape[-1]
    beyond = suggested.gather(1, (columns - vocabulary).clamp(min=0)[:, None])[:, 0]
    tokens = torch.where(columns < vocabulary, columns, beyond)
    given = scores.weights.flatten(0, 1)[positions] * (suggested == tokens[:, None])
    keys = scores.neighbours.keys.flatten(0, 1)[positions].gather(1, given.argmax(1, keepdim=True))
    shares = given.sum(1) / scores.log_probs.flatten(0, 1)[positions, columns].exp()
    return [
        Choice(token, key, share) if share > 0 else Choice(token)
        for token, (key,), share in zip(
            tokens.tolist(), keys.tolist(), shares.tolist(), strict=True
        )
    ]
