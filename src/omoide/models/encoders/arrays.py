"""The NumPy arrays that encoders take and give, and operations on their vectors."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

# What an encoder outputs: each token's hidden state, a classifier's logits, each token's logits
# as an answer's start and end, or each token's logits for a tagger's labels.
Role = Literal["states", "scores", "spans", "labels"]
Ids = NDArray[np.int64]
Floats = NDArray[np.float32]
Run = Callable[[Ids, Ids, Ids], Floats]  # a forward pass of tokens, types and mask [rows, length]

SHRINKAGE = 1e-3  # ε, as a share of the mean variance; few rows leave some directions empty


def normalised(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
    return unit


def whitened(table: Floats) -> Floats:
    """ZCA whitening: s ← (s − μ)·U(Λ + εI)^(−1/2)·Uᵀ, where UΛUᵀ is the covariance."""
    if len(table) < 2:
        return np.zeros_like(table)
    centred = table - table.mean(0)
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64) / len(table))
    scales = (variances.clip(0) + SHRINKAGE * variances.mean() + 1e-12) ** -0.5
    result: Floats = centred @ ((axes * scales) @ axes.T).astype(np.float32)
    return result
