"""`cache`: Grave, Joulin and Usunier (2017),
"Improving Neural Language Models with a Continuous Cache".

    p_cache(y) ∝ Σᵢ 1[yᵢ₊₁ = y] · exp(θ · hₜ·hᵢ), over the last W positions of the text itself
    p(y)       = λ · p_cache(y) + (1 − λ) · p_model(y)

Here h is the key layer's state, and θ counts in units of 1 / ‖hₜ‖², so that it suits any model.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from omoide.core.errors import InputError
from omoide.core.seams import Mixing, Prediction, Query, Scores
from omoide.methods.language_model.shared.history import History, Past
from omoide.methods.language_model.shared.tuning import Tuned, held_out_runs, teacher_forced
from omoide.methods.mixing.interpolation import fit_mixture_weights, mix_in
from omoide.methods.resources import Resources

DEFAULT_THETA = 12.0
DEFAULT_WEIGHT = 0.05
DEFAULT_SIZE = 2048
LARGEST_SIZE = 100_000
THETAS = (3.0, 4.5, 6.0, 9.0, 12.0, 18.0, 24.0, 36.0)


@dataclass(frozen=True)
class Cache:
    """Options of `cache`, which raises the probability of tokens that the text has used already.

    If there is a memory, options left as None are tuned on its text.

    Args:
        theta: The sharpness θ of the softmax over earlier positions.
        weight: The interpolation weight λ of the cache, from 0 to under 1.
        size: The number of recent tokens that the cache holds, W.
    """

    theta: float | None = None
    weight: float | None = None
    size: int = DEFAULT_SIZE

    def __post_init__(self) -> None:
        if self.theta is not None and not 0 <= self.theta < math.inf:
            raise InputError(f"θ is {self.theta}; choose 0 or more.")
        if self.weight is not None and not 0 <= self.weight < 1:
            raise InputError(f"The cache's weight is {self.weight}; choose from 0 to under 1.")
        if not 1 <= self.size <= LARGEST_SIZE:
            raise InputError(f"The cache's size is {self.size}; choose from 1 to {LARGEST_SIZE:,}.")

    def mixer(self, resources: Resources) -> "CacheMixer":
        name = f"cache-{self.size}-{self.theta}-{self.weight}"
        return CacheMixer(self, Tuned(resources, name, partial(self._tune, resources)))

    @property
    def thetas(self) -> Sequence[float]:
        return THETAS if self.theta is None else [self.theta]

    @property
    def untuned(self) -> list[float]:
        """θ and λ where there is no memory to tune them on."""
        theta = DEFAULT_THETA if self.theta is None else self.theta
        return [theta, DEFAULT_WEIGHT if self.weight is None else self.weight]

    def control(self) -> "CacheMixing":
        return CacheMixing(History(self.size), *self.untuned)

    def _tune(self, resources: Resources) -> list[float]:
        runs = held_out_runs(resources) if None in (self.theta, self.weight) else []
        if not runs:
            return self.untuned
        plain, cached = [], []
        for _, sequences in teacher_forced(resources, runs):
            history = History(self.size)
            for prediction, output, right in sequences:
                plain.append(prediction.log_probs.gather(2, right).exp().flatten())
                cached.append(self.probabilities(history, prediction, output, right))
        model, by_theta = torch.cat(plain), torch.cat(cached, 1)
        fits = [fit_mixture_weights(model, each[None], [self.weight]) for each in by_theta]
        (_, (weight,)), theta = min(zip(fits, self.thetas, strict=True))
        return [theta, weight]

    def probabilities(
        self, history: History, prediction: Prediction, output: Tensor, right: Tensor
    ) -> Tensor:
        """p_cache of the reference tokens for each θ, as [thetas, n]."""
        history.add(prediction.states)
        past = history.past(output, right.shape[1])
        alike, is_right = similarity(prediction.states, past), past.tokens == right
        return torch.cat([(cache_weights(alike, past, t) * is_right).sum(-1) for t in self.thetas])


def similarity(states: Tensor, past: Past) -> Tensor:
    """hₜ·hᵢ / ‖hₜ‖² for n new states and m cached ones, as [rows, n, m]."""
    return states @ past.states.mT / states.square().sum(-1, keepdim=True).clamp(min=1e-12)


def cache_weights(alike: Tensor, past: Past, theta: float) -> Tensor:
    """The softmax over cached positions. It is all 0 while the cache is empty."""
    return (theta * alike).where(past.visible, -torch.inf).softmax(-1).nan_to_num(0.0)


@dataclass(frozen=True)
class CacheMixer:
    options: Cache
    tuned: Tuned

    def start(self, queries: Sequence[Query]) -> "CacheMixing":
        return CacheMixing(History(self.options.size), *self.tuned.current())

    def control(self) -> "CacheMixing":
        return self.options.control()

    def prepare(self) -> int:
        self.tuned.current()
        return 0


@dataclass(frozen=True)
class CacheMixing(Mixing):
    history: History
    theta: float
    weight: float

    def step(self, prediction: Prediction, output: Tensor) -> Scores:
        mixed = mix_in(prediction.log_probs, *self.suggest(prediction.states, output))
        return Scores(mixed, weight=self.weight)

    def suggest(self, states: Tensor, output: Tensor) -> tuple[Tensor, Tensor]:
        """The cached tokens [rows, n, m], and the probability that each contributes."""
        self.history.add(states)
        past = self.history.past(output, states.shape[1])
        weights = self.weight * cache_weights(similarity(states, past), past, self.theta)
        return past.tokens.expand_as(weights), weights

    def read(self, states: Tensor) -> None:
        self.history.add(states)

    def reorder(self, parents: Sequence[int], width: int) -> None:
        self.history.reorder(parents)

    def rewind(self, positions: int) -> None:
        self.history.rewind(positions)
