"""Which source token each target token translates, by the model's own attention.

The upper layers look at a token's counterpart as they predict it, and the lower ones a step later,
as they read it (Chen et al. 2020). Unlike a statistical aligner, this serves a memory of one pair.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

Rows = Sequence[Sequence[int]]


def attended_links(
    attention: Tensor | None, sources: Rows, targets: Rows
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """A place in its source for each target token [rows, n], and its share of the attention.

    The end token's place is the source's length. With no attention, links follow the diagonal, and
    have no strength.
    """
    lengths, ends = (np.array([[len(row)] for row in rows]) for rows in (sources, targets))
    places = np.arange(ends.max())
    links = places * lengths // ends
    strengths = np.zeros(links.shape, np.float32)
    if attention is not None and attention.shape[-1]:
        lower, upper = attention.cpu().numpy().swapaxes(0, 1)
        weights = upper + np.roll(lower, -1, axis=1)
        weights *= np.arange(weights.shape[-1]) < lengths[..., None]
        links, strengths = weights.argmax(-1), weights.max(-1) / weights.sum(-1).clip(1e-9)
    is_word = places < ends - 1
    return np.where(is_word, links, lengths), strengths * is_word
