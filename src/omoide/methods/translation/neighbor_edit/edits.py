"""The three policies of an edit, and the oracle that they imitate (Gu, Wang and Zhao 2019)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import torch
from rapidfuzz.distance import LCSseq
from torch import Tensor, nn

from omoide.core.seams import CHARACTERS
from omoide.models.tensors import padded
from omoide.models.torch.training.scratch import END, PADDING, UNKNOWN, Encoded
from omoide.models.torch.training.trainable import Tokens

MOST_INSERTED = 255  # in one gap

Item = TypeVar("Item")


@dataclass(frozen=True)
class Oracle:
    """The fewest deletions and insertions that turn a sequence into a reference."""

    keeps: list[bool]  # for each token
    counts: list[int]  # for each gap around the kept tokens
    fills: list[int]

    @classmethod
    def of(cls, current: Sequence[int], reference: Sequence[int]) -> "Oracle":
        blocks = LCSseq.editops(current, reference).as_matching_blocks()
        common = {each.a + step: each.b + step for each in blocks for step in range(each.size)}
        gaps = [reference[a + 1 : b] for a, b in pairwise([-1, *common.values(), len(reference)])]
        keeps = [place in common for place in range(len(current))]
        return cls(keeps, list(map(len, gaps)), [token for gap in gaps for token in gap])


def with_gaps(items: Sequence[Item], counts: Sequence[int], gap: Item) -> list[Item]:
    """`counts[i]` placeholders go before item i, and the last count after all."""
    widened = [gap] * counts[0]
    for item, count in zip(items, counts[1:], strict=True):
        widened += [item, *[gap] * count]
    return widened


def read(encoded: Encoded, sequences: Tokens) -> list[Tensor]:
    """One pass with no causal mask: each row's states [2 + length, width], with its boundaries."""
    tokens = padded([[END, *each, END] for each in sequences], PADDING, encoded.states.device)
    states = encoded.decoded(tokens.where(tokens < CHARACTERS, UNKNOWN), causal=False)
    return list(states[tokens != PADDING].split([len(each) + 2 for each in sequences]))


class Policies(nn.Module):
    """Deleting and making room. The network's own output layer fills."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.keep = nn.Linear(width, 2)
        self.count = nn.Linear(2 * width, MOST_INSERTED + 1)

    def keeping(self, rows: Sequence[Tensor]) -> Tensor:
        """[tokens, 2]: to delete, and to keep. The boundaries are never asked."""
        logits: Tensor = self.keep(torch.cat([states[1:-1] for states in rows]))
        return logits

    def counting(self, rows: Sequence[Tensor]) -> Tensor:
        """[gaps, counts], from the states on a gap's two sides."""
        sides = [torch.cat([states[:-1], states[1:]], 1) for states in rows]
        logits: Tensor = self.count(torch.cat(sides))
        return logits
