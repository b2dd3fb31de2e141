"""The hidden states of the text so far, for methods with a continuous cache."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

_SPARE = 256  # positions, so that a step seldom copies the rest


@dataclass(frozen=True)
class Past:
    states: Tensor  # [rows, m, dimensions]
    tokens: Tensor  # [rows, 1, m], each the one that followed its state
    visible: Tensor  # [rows, n, m]
    first: int  # the place in the output of its first token


class History:
    def __init__(self, size: int) -> None:
        self._size = size
        self._states = torch.empty(0, 0, 0)
        self._kept = 0  # positions in use
        self._length = 0  # positions ever added

    def add(self, states: Tensor) -> None:
        rows, n, dimensions = states.shape
        if self._kept + n >= self._states.shape[1]:
            old, self._kept = self._states[:, : self._kept], min(self._kept, self._size)
            self._states = states.new_empty(rows, self._kept + n + _SPARE, dimensions)
            if self._kept:
                self._states[:, : self._kept] = old[:, -self._kept :]
        self._states[:, self._kept : self._kept + n] = states
        self._kept += n
        self._length += n

    def past(self, output: Tensor, n: int) -> Past:
        """The earlier states that each of the output's last n positions may attend to."""
        now = output.shape[1]
        oldest, last = self._length - self._kept, min(self._length, now)
        first = max(oldest, last - n + 1 - self._size)
        positions = torch.arange(now - n + 1, now + 1, device=output.device)[:, None]
        places = torch.arange(first, last, device=output.device)
        tokens = output[:, None, first:last]
        is_recent = positions.clamp(max=last) - places <= self._size
        visible = (places < positions) & is_recent & (tokens >= 0)
        states = self._states[:, first - oldest : last - oldest]
        return Past(states, tokens.clamp(min=0), visible, first)

    def reorder(self, parents: Sequence[int]) -> None:
        if len(self._states):
            self._states = self._states[list(parents)]

    def rewind(self, positions: int) -> None:
        self._kept -= positions
        self._length -= positions
