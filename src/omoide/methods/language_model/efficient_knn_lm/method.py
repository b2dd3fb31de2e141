"""`efficient-knn-lm`: He, Neubig and Berg-Kirkpatrick (2021),
"Efficient Nearest Neighbor Language Models".

    p_kNN(y) ∝ Σᵢ 1[vᵢ = y] · sᵢ · exp(−‖Pq − Pkeyᵢ‖² / τ), over the keys that pruning leaves
    p(y)     = λ(c) · p_kNN(y) + (1 − λ(c)) · p_model(y), and λ(c) = 0 below a threshold

P is a projection, sᵢ the number of keys that key i stands for, and λ(c) the adaptor's. The paper
halves the keys' width, merges keys and skips half of the searches. In memories of our sizes,
shorter keys cost less perplexity than fewer do, so the defaults differ.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from omoide.core.errors import InputError
from omoide.core.seams import Neighbours, Prediction, Query, Scores
from omoide.methods.language_model.efficient_knn_lm.adaptor import (
    Adaptor,
    AdaptorFeatures,
    train_adaptor,
)
from omoide.methods.language_model.efficient_knn_lm.reduction import (
    PROJECTIONS,
    PRUNINGS,
    ReducedShards,
    Reduction,
)
from omoide.methods.language_model.knn_lm import DEFAULT_TAU, DEFAULT_WEIGHT, TAUS
from omoide.methods.language_model.shared.passage_mixing import PassageMixing
from omoide.methods.language_model.shared.tuning import RUNS, Tuned, held_out_runs, teacher_forced
from omoide.methods.mixing.interpolation import (
    check_knn_options,
    fit_mixture_weights,
    knn_weights,
    mix_in,
)
from omoide.methods.resources import Resources
from omoide.search.datastore.passage_store import PassageStore

SKIPPINGS = "learned", "random"
ADAPTOR_RUNS = 24


@dataclass(frozen=True)
class EfficientKnnLM:
    """Options of `efficient-knn-lm`, a kNN-LM with a smaller datastore and fewer searches.

    Args:
        k: The number of nearest keys to search for.
        dimensions: The width to which keys are reduced. By default, a sixth of their own.
        projection: How keys are reduced: "pca" or "random".
        pruning: How keys are dropped: "none", "random", "k-means", "rank" or "merging".
        keep: The fraction of the keys that "random" and "rank" pruning keep.
        skipping: How searches are skipped: "learned" by an adaptor that predicts λ, or
            "random", where λ is one tuned number.
        skip: The fraction of the searches to skip.
    """

    k: int = 1024
    dimensions: int | None = None
    projection: str = "pca"
    pruning: str = "none"
    keep: float = 0.6
    skipping: str = "learned"
    skip: float = 0.4

    def __post_init__(self) -> None:
        check_knn_options(self.k, None, None)
        offers = {"projection": PROJECTIONS, "pruning": PRUNINGS, "skipping": SKIPPINGS}
        for name, offer in offers.items():
            if (given := getattr(self, name)) not in offer:
                raise InputError(f"The {name} is {given!r}; choose from {', '.join(offer)}.")
        if self.dimensions is not None and self.dimensions < 2:
            raise InputError(f"The dimensions are {self.dimensions}; choose 2 or more.")
        if not (0 < self.keep <= 1 and 0 <= self.skip <= 1):
            raise InputError("keep and skip are shares; choose them from 0 to 1, and keep some.")

    def mixer(self, resources: Resources) -> "EfficientMixer":
        reduction = Reduction(self.dimensions, self.projection, self.pruning, self.keep)
        return EfficientMixer(self, resources, ReducedShards(resources, reduction))


def neighbour_weights(store: PassageStore, found: Neighbours, tau: float) -> Tensor:
    return knn_weights(found.distances - tau * store.weights[found.keys].log(), tau)


class EfficientMixer:
    def __init__(
        self, options: EfficientKnnLM, resources: Resources, store_loader: ReducedShards
    ) -> None:
        self._options, self._resources, self.store_loader = options, resources, store_loader
        name = f"{store_loader.name}/tuned-{options.k}-{options.skipping}"
        self._tuned = Tuned(resources, name, self._tune)
        self._latest: EfficientMixing | None = None

    def start(self, queries: Sequence[Query]) -> "EfficientMixing | None":
        store, options = self.store_loader.current(), self._options
        if store is None:
            return None
        if self._latest is None or self._latest.store is not store:
            tuned = self._tuned.current()
            lambda_ = partial(_random_lambda, tuned["weight"], options.skip)
            if "adaptor" in tuned:
                adaptor = Adaptor.of(*tuned["adaptor"]).to(store.tokens.device)
                threshold = tuned["percentiles"][round(100 * options.skip)]
                lambda_ = partial(_learned_lambda, self._context(store), adaptor, threshold)
            elif options.skipping == "learned" and options.skip < 1:  # too little to learn from
                lambda_ = partial(_random_lambda, tuned["weight"], 0.0)
            self._latest = EfficientMixing(store, options.k, tuned["tau"], lambda_)
        return self._latest

    def prepare(self) -> int:
        made = self.store_loader.make_keys()
        self.start([])
        return made

    def _context(self, store: PassageStore) -> AdaptorFeatures:
        return AdaptorFeatures(store, self._resources.model.info.vocabulary)

    def _tune(self) -> dict[str, Any]:
        store, resources = self.store_loader.current(), self._resources
        assert store is not None
        is_learned = self._options.skipping == "learned"
        runs = held_out_runs(resources, ADAPTOR_RUNS if is_learned else RUNS)
        if not runs:
            return {"tau": DEFAULT_TAU * store.mean_distance, "weight": DEFAULT_WEIGHT}
        # A projection shortens distances.
        taus = [each * store.mean_distance for each in (0.003, 0.005, 0.007, *TAUS)]
        context, features, plain, retrieved = self._context(store), [], [], []
        for run, sequences in teacher_forced(resources, runs):
            rest = store.without(resources.memories[0], run.hidden)
            for seen, output, right in sequences:
                found = rest.search(seen.states, self._options.k)
                features.append(context.features(seen.log_probs, seen.states, output)[0])
                plain.append(seen.log_probs.gather(2, right).flatten())
                is_right = found.tokens == right
                by_tau = (neighbour_weights(store, found, t) * is_right for t in taus)
                retrieved.append(torch.cat([each.sum(-1) for each in by_tau]))
        log_probs, from_memory = torch.cat(plain), torch.cat(retrieved, 1)
        fits = [fit_mixture_weights(log_probs.exp(), each[None], [None]) for each in from_memory]
        best = fits.index(min(fits))
        tuned: dict[str, Any] = {"tau": taus[best], "weight": fits[best][1][0]}
        if is_learned:
            inputs = torch.cat(features).cpu()
            trained = train_adaptor(inputs, from_memory[best], log_probs)
            tuned["adaptor"] = [inputs.shape[1], trained]
            weights = Adaptor.of(*tuned["adaptor"])(inputs).sigmoid()
            tuned["percentiles"] = [0, *weights.quantile(torch.arange(1, 100) / 100).tolist(), 2]
        return tuned


def _learned_lambda(
    context: AdaptorFeatures, adaptor: Adaptor, threshold: float, seen: Prediction, output: Tensor
) -> Tensor:
    logits: Tensor = adaptor(context.features(seen.log_probs, seen.states, output))
    lambda_ = logits.sigmoid().clamp(max=0.9999)
    return lambda_.where(lambda_ >= threshold, 0)


def _random_lambda(weight: float, share: float, seen: Prediction, output: Tensor) -> Tensor:
    noise = (1000 * seen.states[..., :1].abs()).frac()  # A state's late digits are noise.
    return weight * (noise >= share)


@dataclass(frozen=True)
class EfficientMixing(PassageMixing):
    store: PassageStore
    k: int
    tau: float
    lambda_: Callable[[Prediction, Tensor], Tensor]  # λ [rows, n, 1]; 0 skips the search

    def step(self, prediction: Prediction, output: Tensor) -> Scores:
        lambda_ = self.lambda_(prediction, output)
        is_searched = lambda_[..., 0] > 0
        if not is_searched.any():
            return Scores(prediction.log_probs)
        found = self.store.search(prediction.states[is_searched][None], self.k)

        def spread(values: Tensor, filler: float = 0) -> Tensor:
            whole = values.new_full((*is_searched.shape, self.k), filler)
            whole[is_searched] = values[0]
            return whole

        weights = lambda_ * spread(neighbour_weights(self.store, found, self.tau))
        distances = spread(found.distances, torch.inf)
        found = Neighbours(spread(found.keys), spread(found.tokens), distances)
        return Scores(mix_in(prediction.log_probs, found.tokens, weights), found, weights)
