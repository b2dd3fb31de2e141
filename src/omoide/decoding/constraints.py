"""Rules on what may be written next."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from omoide.core.seams import Scores
from omoide.models.model import Model


@dataclass(frozen=True)
class CheckpointHabits:
    """What the checkpoint itself asks of `generate`."""

    model: Model
    limits: Sequence[int]

    def __call__(self, scores: Scores, output: Tensor, inputs: Sequence[int]) -> None:
        card, start = self.model.card, self.model.prompt.decoder_start
        habits, n = card.habits, scores.log_probs.shape[1]
        if habits.banned:
            scores.log_probs[..., habits.banned] = -torch.inf
        for position, length in enumerate(range(output.shape[1] - n + 1, output.shape[1] + 1)):
            if len(start) + length < habits.min_length:
                scores.log_probs[:, position, card.end] = -torch.inf
            for row, number in enumerate(inputs):
                if habits.no_repeat_ngram:
                    written = start + self.model.readable(output[row, :length]).tolist()
                    repeats = _repeats(written, habits.no_repeat_ngram)
                    scores.log_probs[row, position, repeats] = -torch.inf
                if habits.forces_end and length == self.limits[number] - 1:
                    scores.log_probs[row, position] = -torch.inf
                    scores.log_probs[row, position, card.end] = 0


def _repeats(written: list[int], size: int) -> list[int]:
    """The tokens that would complete an n-gram for the second time."""
    tail = written[len(written) - size + 1 :]
    grams = (written[start : start + size] for start in range(len(written) - size + 1))
    return [gram[-1] for gram in grams if gram[:-1] == tail]


class TextOnly:
    """No padding, sentinels or language tokens, and no empty output."""

    def __init__(self, model: Model) -> None:
        card = model.card
        allowed = {card.end, card.unknown, *card.target_prefix}
        banned = [t for t in card.specials if t not in allowed and t < card.vocabulary]
        self._banned = torch.tensor(banned, dtype=torch.int64, device=model.engine.device)
        self._end = card.end

    def __call__(self, scores: Scores, output: Tensor, inputs: Sequence[int]) -> None:
        scores.log_probs.index_fill_(-1, self._banned, -torch.inf)
        if output.shape[1] == 0:
            scores.log_probs[..., self._end] = -torch.inf
