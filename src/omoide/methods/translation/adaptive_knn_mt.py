"""`adaptive-knn-mt`: Zheng, Zhang, Guo, Huang, Chen, Luo and Chen (2021), "Adaptive Nearest
Neighbor Machine Translation". For S = {0, 1, 2, 4, …, K}, the Meta-k network gives

    w = softmax(W₂ · tanh(W₁ · [d₁ … d_K; c₁ … c_K] + b₁) + b₂)
    p = w₀ · p_model + Σ_{k ∈ S, k > 0} w_k · p_kNN⁽ᵏ⁾

where cᵢ counts the distinct tokens of the first i neighbours. The paper trains it on development
pairs. Here it learns from the memory's own, each without its keys and its duplicates'.
"""

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from omoide.core.seams import Neighbours, Prediction, Scores
from omoide.methods.mixing.interpolation import interpolate_probs, knn_weights
from omoide.methods.mixing.table import TableMixing
from omoide.methods.options import at_least, one_of
from omoide.methods.resources import Resources
from omoide.methods.trained import require_trained
from omoide.methods.training.data import TrainingData
from omoide.methods.training.fine_tune import Batch
from omoide.methods.training.layers import trained_layers
from omoide.methods.translation.shared.full_datastore import FullDatastore, FullDatastoreMixer
from omoide.methods.translation.shared.objective import NeighbourObjective, entry_of
from omoide.search.datastore.key_rows import PairKeys

NAME = "adaptive-knn-mt"
HIDDEN = 32
LEARNING_RATE = 3e-3


@dataclass(frozen=True)
class AdaptiveKnnMT:
    k: int = 16  # K
    reach: float = 0.2  # τ, as a part of the typical distance between neighbours

    def __post_init__(self) -> None:
        one_of((1, 2, 4, 8, 16, 32, 64), k=self.k)
        at_least(1e-6, reach=self.reach)

    def objective(self, data: TrainingData) -> "MetaKObjective":
        return MetaKObjective(self, data)

    def mixer(self, resources: Resources) -> FullDatastoreMixer:
        require_trained(resources.model.name, NAME, k=self.k, reach=self.reach)
        meta_k = trained_layers(lambda: MetaK(self), resources)
        return FullDatastoreMixer(resources, partial(AdaptiveMixing, meta_k))


def distinct_counts(tokens: Tensor) -> Tensor:
    """cᵢ, the number of distinct tokens among the first i neighbours, as [..., K]."""
    is_repeat = (tokens[..., :, None] == tokens[..., None, :]).tril(-1).any(-1)
    return (~is_repeat).cumsum(-1)


def meta_k_weights(distances: Tensor, w: Tensor, tau: Tensor | float) -> Tensor:
    """Each neighbour's probability [..., K], summed over S with the weights w [..., |S|]."""
    places = torch.arange(distances.shape[-1], device=w.device)
    sizes = 2 ** torch.arange(w.shape[-1] - 1, device=w.device)
    by_size = knn_weights(distances[..., None, :].where(places < sizes[:, None], torch.inf), tau)
    return (w[..., 1:, None] * by_size).sum(-2)


class MetaK(nn.Module):
    typical: Tensor

    def __init__(self, options: AdaptiveKnnMT, typical_distance: float = 1.0) -> None:
        super().__init__()
        self.k, self._reach = options.k, options.reach
        self.register_buffer("typical", torch.tensor(typical_distance))
        self.hidden = nn.Linear(2 * options.k, HIDDEN)
        self.output = nn.Linear(HIDDEN, 1 + options.k.bit_length())
        nn.init.xavier_normal_(self.hidden.weight, gain=0.1)

    def forward(self, neighbours: Neighbours) -> Tensor:
        """The probability that each neighbour contributes. The rest goes to the model."""
        # Raw distances would saturate tanh.
        distances = (neighbours.distances / self.typical).clamp(0.01, 100).log()
        features = torch.cat([distances, distinct_counts(neighbours.tokens).log()], -1)
        w = self.output(self.hidden(features).tanh()).softmax(-1)
        return meta_k_weights(neighbours.distances, w, self._reach * self.typical)


class MetaKObjective(NeighbourObjective):
    """The model is never run: the datastore has its probability of each reference token."""

    def __init__(self, options: AdaptiveKnnMT, data: TrainingData) -> None:
        super().__init__(NAME, options, data, options.k, itself=False)
        self.meta_k = self.add(lambda: MetaK(options, self.typical_distance), True, LEARNING_RATE)

    def losses(self, batch: Batch) -> Tensor:
        found = self.neighbours(batch)
        rows = PairKeys.joined([self.keys[entry_of(each)] for each in batch]).rows
        weights = self.meta_k(found)
        right = found.tokens.new_tensor(rows["token"].tolist())
        from_model = weights.new_tensor(rows["log_prob"].tolist()).exp()
        self.metrics = {"λ": float(weights.detach().sum(1).mean())}
        from_memory = (weights * (found.tokens == right[:, None])).sum(1)
        mixed: Tensor = from_memory + (1 - weights.sum(1)).clamp(min=1e-6) * from_model
        return -mixed.clamp(min=1e-30).log()


class AdaptiveMixing(TableMixing):
    def __init__(self, meta_k: MetaK, store: FullDatastore, inputs: int) -> None:
        super().__init__(store.table, inputs)
        self._meta_k, self._store = meta_k, store

    def step(self, prediction: Prediction, output: Tensor) -> Scores:
        neighbours = self._store.search(prediction.states, self._meta_k.k)
        return interpolate_probs(prediction.log_probs, neighbours, self._meta_k(neighbours))
