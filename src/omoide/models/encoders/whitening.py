"""Whitening that keeps the axes: s ← (s − μ)·U(Λ + εI)^(−1/2)·Uᵀ, where UΛUᵀ is the covariance."""

import numpy as np

from omoide.models.encoders.reader import Floats

SHRINKAGE = 1e-3  # ε, as a share of the mean variance; few rows leave some directions empty


def whitened(table: Floats) -> Floats:
    if len(table) < 2:
        return np.zeros_like(table)
    centred = table - table.mean(0)
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64) / len(table))
    scales = (variances.clip(0) + SHRINKAGE * variances.mean() + 1e-12) ** -0.5
    result: Floats = centred @ ((axes * scales) @ axes.T).astype(np.float32)
    return result
