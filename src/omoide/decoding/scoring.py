"""Scoring a given text: with a mixer, with its control, and with the model alone."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import torch
from torch import Tensor

from omoide.core.seams import Mixer, Mixing, Prediction, Query
from omoide.models.model import Model

POSITIONS = 128  # in one chunk


@runtime_checkable
class Controlled(Protocol):
    """A mixer that also learns from the text itself, and so needs a control without a memory."""

    def control(self) -> Mixing | None:
        """The method with no memory, for one text; None if that is the plain model."""


class LogProbs(NamedTuple):
    """The log-probabilities of one chunk's tokens."""

    mixed: Tensor
    control: Tensor  # with the method, but no memory
    plain: Tensor


def predictions(
    model: Model, sequence: Sequence[int]
) -> Iterator[tuple[Prediction, Tensor, Tensor]]:
    """For each chunk, yield the prediction, the mixer's `output` and the gold tokens."""
    tokens = torch.tensor([sequence], device=model.engine.device)
    decoder = model.encode([[]])
    for first in range(0, len(sequence) - 1, POSITIONS):
        last = min(first + POSITIONS, len(sequence) - 1)
        prediction = decoder.step(tokens[:, first:last])
        yield prediction, tokens[:, 1:last], tokens[:, first + 1 : last + 1, None]


def forced(sequence: Sequence[int]) -> Query:
    return Query("", (), opening=sequence[:1], is_forced=True)


def log_probs_of(
    model: Model, sequence: Sequence[int], mixer: Mixer | None, fitted: Model | None = None
) -> Iterator[LogProbs]:
    """Score all tokens but the first, chunk by chunk.

    `fitted` is the model with a method's added layers, which needs a forward pass of its own.
    """
    mixing = mixer.start([forced(sequence)]) if mixer else None
    no_memory = mixer.control() if isinstance(mixer, Controlled) else None
    own_pass = fitted and predictions(fitted, sequence)
    for prediction, output, right in predictions(model, sequence):
        plain = prediction.log_probs.gather(2, right).flatten()
        if own_pass:
            prediction = next(own_pass)[0]
        control = _scored(no_memory, prediction, output, right) if no_memory else plain
        yield LogProbs(_scored(mixing, prediction, output, right), control, plain)


def _scored(mixing: Mixing | None, prediction: Prediction, output: Tensor, right: Tensor) -> Tensor:
    scores = mixing.step(prediction, output) if mixing else prediction
    return scores.log_probs.gather(2, right).flatten()
