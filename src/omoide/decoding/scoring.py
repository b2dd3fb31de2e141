"""The log-probability of each token of a text, with a mixer and without."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from omoide.core.seams import Mixer, Prediction, Query
from omoide.models.model import Model

POSITIONS = 128  # a step


def predictions(
    model: Model, sequence: Sequence[int]
) -> Iterator[tuple[Prediction, Tensor, Tensor]]:
    """Stretch by stretch: the prediction, the output that a mixer is told, and the right tokens."""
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
) -> Iterator[tuple[Tensor, Tensor]]:
    """Stretch by stretch, the mixed and the plain ones, of all tokens but the first.

    `fitted` is the model with a method's layers, which takes a pass of its own.
    """
    mixing = mixer.start([forced(sequence)]) if mixer else None
    own_pass = fitted and predictions(fitted, sequence)
    for prediction, output, right in predictions(model, sequence):
        plain = prediction.log_probs.gather(2, right).flatten()
        if own_pass:
            prediction = next(own_pass)[0]
        scores = mixing.step(prediction, output) if mixing else prediction
        yield scores.log_probs.gather(2, right).flatten(), plain
