"""`knn-lm`: Khandelwal, Levy, Jurafsky, Zettlemoyer and Lewis (2020),
"Generalization through Memorization: Nearest Neighbor Language Models".

    p_kNN(y) ∝ Σᵢ 1[vᵢ = y] · exp(−‖q − keyᵢ‖² / τ), over the k nearest keys of the whole memory
    p(y)     = λ · p_kNN(y) + μ · p_cache(y) + (1 − λ − μ) · p_model(y)

The paper has τ = 1, which suits its own model only, and gives each key a long context. Here τ is
tuned, and a key's context is its passage.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from omoide.core.errors import InputError
from omoide.core.seams import Prediction, Query, Scores
from omoide.methods.language_model import cache as caching
from omoide.methods.language_model.shared.history import History
from omoide.methods.language_model.shared.passage_mixing import PassageMixing
from omoide.methods.language_model.shared.tuning import Tuned, held_out_runs, teacher_forced
from omoide.methods.mixing.interpolation import (
    check_knn_options,
    fit_mixture_weights,
    knn_weights,
    mix_in,
)
from omoide.methods.resources import Resources
from omoide.search.datastore.passage_store import PassageStore, StoreLoader

DEFAULT_WEIGHT = 0.25
DEFAULT_TAU = 0.03  # times the mean distance between keys
TAUS = (0.01, 0.014, 0.02, 0.025, 0.03, 0.036, 0.044, 0.06, 0.09)


@dataclass(frozen=True)
class KnnLM:
    """Options of `knn-lm`, which interpolates a language model with the memory's nearest tokens.

    Options left as None are tuned on held-out passages of the memory.

    Args:
        k: The number of nearest keys to search for at each step.
        tau: The softmax temperature τ over their squared distances.
        weight: The interpolation weight λ of the neighbours, from 0 to 1.
        cache: Whether to add the continuous cache of `Cache`, which the rest configure.
        theta: The cache's sharpness θ.
        cache_weight: The cache's interpolation weight μ. λ + μ is at most 1.
        cache_size: The number of recent tokens that the cache holds.
    """

    k: int = 1024
    tau: float | None = None
    weight: float | None = None
    cache: bool = False
    theta: float | None = None
    cache_weight: float | None = None
    cache_size: int = caching.DEFAULT_SIZE

    def __post_init__(self) -> None:
        check_knn_options(self.k, self.tau, self.weight)
        if (self.weight or 0) + (self.cache_options.weight or 0) > 1:
            raise InputError("λ and the cache's weight add up to more than 1; lower one of them.")
        if not self.cache and (self.theta, self.cache_weight) != (None, None):
            raise InputError("θ and the cache's weight are options of the cache; add ‹cache›.")

    @property
    def cache_options(self) -> caching.Cache:
        if not self.cache:
            return caching.Cache(0.0, 0.0, 1)
        return caching.Cache(self.theta, self.cache_weight, self.cache_size)

    def mixer(self, resources: Resources) -> "KnnLMMixer":
        store_loader = StoreLoader(resources.model, resources.memories, resources.progress)
        name = "-".join(map(str, ["knn-lm", *vars(self).values()]))
        tuned = Tuned(resources, name, partial(self._tune, resources, store_loader))
        return KnnLMMixer(self, store_loader, tuned)

    def _tune(self, resources: Resources, store_loader: StoreLoader) -> list[float]:
        """The τ, λ, θ and μ that give held-out passages the lowest perplexity."""
        store, cache = store_loader.current(), self.cache_options
        assert store is not None
        given = self.tau, self.weight, cache.theta, cache.weight
        runs = held_out_runs(resources) if None in given else []
        if not runs:
            left = 1 - (self.weight or 0) - (cache.weight or 0)
            tau, theta = DEFAULT_TAU * store.mean_distance, caching.DEFAULT_THETA
            defaults = tau, DEFAULT_WEIGHT * left, theta, caching.DEFAULT_WEIGHT * left
            return [d if g is None else g for g, d in zip(given, defaults, strict=True)]

        taus = [self.tau] if self.tau else [each * store.mean_distance for each in TAUS]
        plain, retrieved, cached = [], [], []
        for run, sequences in teacher_forced(resources, runs):
            rest, history = store.without(resources.memories[0], run.hidden), History(cache.size)
            for prediction, output, right in sequences:
                found = rest.search(prediction.states, self.k)
                plain.append(prediction.log_probs.gather(2, right).exp().flatten())
                is_right = found.tokens == right
                by_tau = [(knn_weights(found.distances, tau) * is_right).sum(-1) for tau in taus]
                retrieved.append(torch.cat(by_tau))
                cached.append(cache.probabilities(history, prediction, output, right))
        model, fixed = torch.cat(plain), [self.weight, cache.weight]
        (_, (weight, cache_weight)), tau, theta = min(
            (fit_mixture_weights(model, torch.stack([from_memory, from_cache]), fixed), tau, theta)
            for tau, from_memory in zip(taus, torch.cat(retrieved, 1), strict=True)
            for theta, from_cache in zip(cache.thetas, torch.cat(cached, 1), strict=True)
        )
        return [tau, weight, theta, cache_weight]


@dataclass(frozen=True)
class KnnLMMixer:
    options: KnnLM
    store_loader: StoreLoader
    tuned: Tuned

    def start(self, queries: Sequence[Query]) -> "KnnLMMixing | None":
        store = self.store_loader.current()
        if store is None:
            return None
        tau, weight, theta, cache_weight = self.tuned.current()
        cache = caching.CacheMixing(History(self.options.cache_options.size), theta, cache_weight)
        return KnnLMMixing(store, self.options.k, tau, weight, cache)

    def control(self) -> caching.CacheMixing | None:
        is_caching = self.options.cache and self.store_loader.current() is not None
        return self.options.cache_options.control() if is_caching else None

    def prepare(self) -> int:
        made = self.store_loader.make_keys()
        self.start([])
        return made


@dataclass(frozen=True)
class KnnLMMixing(PassageMixing):
    store: PassageStore
    k: int
    tau: float
    weight: float
    cache: caching.CacheMixing

    def step(self, prediction: Prediction, output: Tensor) -> Scores:
        found = self.store.search(prediction.states, self.k)
        weights = self.weight * knn_weights(found.distances, self.tau)
        recent, recent_weights = self.cache.suggest(prediction.states, output)
        tokens = torch.cat([found.tokens, recent], -1)
        mixed = mix_in(prediction.log_probs, tokens, torch.cat([weights, recent_weights], -1))
        return Scores(mixed, found, weights)

    def read(self, states: Tensor) -> None:
        self.cache.read(states)

    def reorder(self, parents: Sequence[int], width: int) -> None:
        self.cache.reorder(parents, width)

    def rewind(self, positions: int) -> None:
        self.cache.rewind(positions)
