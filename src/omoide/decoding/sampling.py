"""Drawing tokens, with a temperature and a nucleus (Holtzman et al., 2020)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from omoide.decoding.settings import Sampling


def sample(log_probs: Tensor, sampling: Sampling, inputs: Sequence[int], written: int) -> Tensor:
    """A column for each of `log_probs` [rows, n, columns], whose rows have `written` tokens.

    Each position of each input has its own random number, so that no draft changes the output.
    """
    shifted = (log_probs - log_probs.amax(-1, keepdim=True)).cpu().double()
    weights = (shifted / sampling.temperature).exp().numpy()
    columns = np.empty(weights.shape[:2], np.int64)
    for row, position in np.ndindex(*columns.shape):
        chance = np.random.default_rng([sampling.seed, inputs[row], written + position]).random()
        totals = _nucleus(weights[row, position], sampling.top_p).cumsum()
        columns[row, position] = totals.searchsorted(chance * totals[-1], side="right")
    return torch.from_numpy(columns).to(log_probs.device)


def _nucleus(weights: np.ndarray, share: float) -> np.ndarray:
    """The fewest of the largest weights that make up a share of all. The rest become 0."""
    if share == 1:
        return weights
    falling = np.sort(weights)[::-1]
    totals = falling.cumsum()
    return np.where(weights >= falling[totals.searchsorted(share * totals[-1])], weights, 0)
