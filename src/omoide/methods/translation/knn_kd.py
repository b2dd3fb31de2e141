"""`knn-kd`: Yang, Sun and Wan (2022), "Nearest Neighbor Knowledge Distillation for Neural Machine
Translation".

    loss = −(1 − α) · log p(y*) − α · Σ_y p_kNN(y) · log p(y)

p_kNN is that of the starting model's keys. The result is an ordinary model, and needs no memory.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from omoide.methods.mixing.interpolation import check_knn_options, knn_weights
from omoide.methods.options import at_least, between
from omoide.methods.training.data import TrainingData
from omoide.methods.training.fine_tune import Batch
from omoide.methods.translation.shared.objective import NeighbourObjective

NAME = "knn-kd"


@dataclass(frozen=True)
class KnnKd:
    alpha: float = 0.5
    k: int = 8
    tau: float | None = None  # τ; by default it comes from `reach`
    reach: float = 0.5  # τ as a fraction of the typical distance between neighbours
    itself: bool = True  # whether a token is among its own neighbours
    smoothing: float = 0.0  # of the true labels

    def __post_init__(self) -> None:
        check_knn_options(self.k, self.tau, None)
        between(0, 1, alpha=self.alpha, smoothing=self.smoothing)
        at_least(1e-6, reach=self.reach)

    def objective(self, data: TrainingData) -> "KnnKdObjective":
        return KnnKdObjective(self, data)


def distilled(
    logits: Tensor, right: Tensor, tokens: Tensor, shares: Tensor, alpha: float, smoothing: float
) -> Tensor:
    """The loss of each token, from its neighbours' `tokens` and weights, both [tokens, k]."""
    log_probs = logits.log_softmax(-1)
    own = -log_probs.gather(1, right[:, None])[:, 0]
    if smoothing:
        own = torch.lerp(own, -log_probs.mean(1), smoothing)
    return torch.lerp(own, -(shares * log_probs.gather(1, tokens)).sum(1), alpha)


class KnnKdObjective(NeighbourObjective):
    needs_method = False

    def __init__(self, options: KnnKd, data: TrainingData) -> None:
        super().__init__(NAME, options, data, options.k, options.itself)
        self.options = options

    def loss(self, batch: Batch, done: float) -> Tensor:
        options, found = self.options, self.neighbours(batch)
        shares = knn_weights(found.distances, options.tau or options.reach * self.typical_distance)
        tokens = self.model.readable(found.tokens)
        # With a small τ the teacher only repeats the true label, and this falls to 0.
        totals = ((tokens[:, :, None] == tokens[:, None, :]) * shares[:, None, :]).sum(-1)
        self.metrics = {"teacher's entropy": float(-torch.xlogy(shares, totals).sum(1).mean())}
        right = tokens.new_tensor([token for each in batch for token in each.target])
        logits = self.logits(batch)
        return distilled(logits, right, tokens, shares, options.alpha, options.smoothing).mean()
