"""`ngram-res`: Li, Cai, Xu and Watanabe (2022), "N-gram Is Back: Residual Learning of Neural
Text Generation with n-gram Language Model".

    p(y) = softmax(φ(h) + α · (log Q(· | the last n − 1 tokens) + C))[y]      C cancels
    α_u  = max(α_min, α₀ − rate · u)                                          at update u

The network φ is trained through p, with Q fixed, and so learns only what Q lacks.
"""

import logging
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

import torch
from torch import Tensor

from omoide.core.errors import InputError
from omoide.methods.ngrams.backoff import NgramModel
from omoide.methods.ngrams.kneser_ney import check_options
from omoide.methods.ngrams.token_model import DEFAULT_ORDER, Counting, NgramMixer, log_q_of
from omoide.methods.options import given_options
from omoide.methods.resources import Resources
from omoide.methods.trained import Trained, own_options
from omoide.methods.training.data import TrainingData
from omoide.methods.training.fine_tune import Batch, NextToken, cross_entropy

NAME = "ngram-res"
LARGEST_ALPHA = 10


def residual(logits: Tensor, log_q: Tensor, alpha: float) -> Tensor:
    """The logits of p."""
    return logits.add(log_q, alpha=alpha)


@dataclass(frozen=True)
class NgramResTraining:
    alpha: float = 0.1
    anneal: float | None = None  # the part of the run in which α falls to `final_alpha`
    final_alpha: float = 0.0
    folds: int = 4  # 1 lets Q see the very text that it helps to predict
    order: int = DEFAULT_ORDER
    sources: bool = False

    def __post_init__(self) -> None:
        NgramRes(self.alpha, self.order)
        if self.anneal is not None and not 0 < self.anneal <= 1:
            raise InputError(
                f"anneal is {self.anneal}; choose a part of the run, such as 0.5 or 1."
            )
        if not 0 <= self.final_alpha <= (self.alpha if self.anneal else 0):
            raise InputError(
                f"final_alpha is {self.final_alpha}; set anneal, and choose from 0 to {self.alpha}."
            )
        if self.folds < 1:
            raise InputError(f"The number of folds is {self.folds}; choose 1 or more.")

    def alpha_at(self, done: float) -> float:
        left = max(0.0, 1 - done / (self.anneal or math.inf))
        return self.final_alpha + (self.alpha - self.final_alpha) * left

    def objective(self, data: TrainingData) -> "NgramResObjective":
        return NgramResObjective(self, data)


class NgramResObjective(NextToken):
    def __init__(self, options: NgramResTraining, data: TrainingData) -> None:
        super().__init__(data)
        self._options = options
        self.identity |= {"method": NAME, **asdict(options)}
        self._ngrams = cache(self._estimate)

    def loss(self, batch: Batch, done: float) -> Tensor:
        # Q overfits its own text, so each example is scored by a Q of the other folds.
        folds = [self._fold(each.domain, each.place) for each in batch]
        return cross_entropy(self._combined(batch, folds, done), batch).mean()

    def losses(self, batch: Batch) -> Tensor:
        return cross_entropy(self._combined(batch, [None] * len(batch), 1), batch)

    def save(self, folder: Path, done: float) -> None:
        super().save(folder, done)
        options, alpha = self._options, self._options.alpha_at(done)
        use = NgramRes(alpha, options.order, options.sources)
        Trained(NAME, asdict(use), needs_method=alpha > 0).save(folder)

    def _combined(self, batch: Batch, folds: Sequence[int | None], done: float) -> Tensor:
        logits, alpha = self.logits(batch), self._options.alpha_at(done)
        if not alpha:
            return logits
        pairs = zip(batch, folds, strict=True)
        log_q = torch.cat([log_q_of(self._ngrams(each.domain, fold), each) for each, fold in pairs])
        return residual(logits, log_q.to(logits.device), alpha)

    def _fold(self, domain: int, place: int) -> int | None:
        """A text's fold. Folds are contiguous, since neighbouring passages leak each other."""
        count = len(self.domains[domain])
        return place * self._options.folds // count if min(self._options.folds, count) > 1 else None

    def _estimate(self, domain: int, without: int | None) -> NgramModel:
        texts = [
            text
            for place, text in enumerate(self.domains[domain])
            if without is None or self._fold(domain, place) != without
        ]
        counting = Counting(self._options.order, self._options.sources)
        return counting.estimate(texts, self.model.info.vocabulary)


@dataclass(frozen=True)
class NgramRes:
    """Options for inference. Those left as None are taken from the model's training."""

    alpha: float | None = None
    order: int | None = None
    sources: bool | None = None

    def __post_init__(self) -> None:
        if self.alpha is not None and not 0 <= self.alpha <= LARGEST_ALPHA:
            raise InputError(f"α is {self.alpha}; choose from 0 to {LARGEST_ALPHA}, such as 0.1.")
        if self.order is not None:
            check_options(self.order, ())

    def mixer(self, resources: Resources) -> NgramMixer:
        name = resources.model.name
        trained = Trained.of(name)
        own = own_options(NAME, "translate", name) if trained and trained.method == NAME else None
        if own is None and self.alpha is None:
            raise InputError(
                f"{name} was not trained with {NAME}; run `omoide train {NAME}`, "
                "or pass ‹set=alpha=0.1› for shallow fusion."
            )
        if own is None:
            notice = "%s was not trained with %s, so this is shallow fusion, not residual learning."
            logging.getLogger(__name__).warning(notice, name, NAME)
        options = replace(own or NgramRes(), **given_options(self))
        counting = Counting(options.order or DEFAULT_ORDER, bool(options.sources))
        return NgramMixer(resources, counting, _fuse, options.alpha or 0.0)


def _fuse(log_probs: Tensor, log_q: Tensor, alpha: float) -> Tensor:
    return residual(log_probs, log_q, alpha).log_softmax(-1)
