"""`ngram`: a Kneser-Ney model Q of the memory (Chen and Goodman 1998), mixed with the network.

p(y) = λ · Q(y | the last n − 1 tokens) + (1 − λ) · p_net(y)
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from omoide.core.errors import InputError
from omoide.memory.holdout import split_entries
from omoide.methods.language_model.shared.tuning import Tuned
from omoide.methods.ngrams.kneser_ney import check_options
from omoide.methods.ngrams.token_model import DEFAULT_ORDER, Counting, NgramMixer, log_q_of
from omoide.methods.resources import Resources
from omoide.methods.training.examples import TrainingExample, tokenise_entries, training_examples
from omoide.models.model import Model

UNTUNED_WEIGHT = 0.1  # for a memory too small to hold entries out
_ROWS = 4  # mixed at once, so that five passes stay in the processor's cache


@dataclass(frozen=True)
class Ngram:
    weight: float | None = None  # λ; by default, the best for held-out entries
    order: int = DEFAULT_ORDER
    sources: bool = False

    def __post_init__(self) -> None:
        if self.weight is not None and not 0 <= self.weight <= 1:
            raise InputError(f"λ is {self.weight}; choose a weight from 0 to 1.")
        check_options(self.order, ())

    def mixer(self, resources: Resources) -> "InterpolatingMixer":
        return InterpolatingMixer(self, resources)


def interpolate(log_probs: Tensor, log_q: Tensor, weight: float) -> Tensor:
    """Mix the two distributions, overwriting `log_q`. Q has no zeros, so p_net may underflow."""
    size = _ROWS if log_q.is_cpu else log_q.numel()
    parts = (each.flatten(0, -2).split(size) for each in (log_probs, log_q))
    for from_network, mixed in zip(*parts, strict=True):
        mixed.exp_().mul_(weight).add_(from_network.exp(), alpha=1 - weight).log_()
    return log_q


def likeliest_weight(from_network: Tensor, from_ngrams: Tensor) -> float:
    """The maximum-likelihood λ, in hundredths, from the probabilities of the reference tokens."""
    weights = torch.arange(101, dtype=torch.float64)[:, None] / 100
    mixed = weights * from_ngrams + (1 - weights) * from_network
    return float(weights[mixed.log().sum(1).argmax()])


class InterpolatingMixer(NgramMixer):
    def __init__(self, options: Ngram, resources: Resources) -> None:
        self._counting = Counting(options.order, options.sources)
        super().__init__(resources, self._counting, interpolate, options.weight)
        self._tuned = Tuned(resources, f"{self._stored.name}-weight", self._tune)

    def weight(self) -> float:
        return self._given or float(self._tuned.current())

    def _tune(self) -> float:
        resources, model = self._resources, self._resources.model
        entries = [entry for memory in resources.memories for entry in memory]
        texts = tokenise_entries(model, entries, resources.raw)
        remaining, held = split_entries(entries, texts, lambda text: len(text.target))
        if not (examples := training_examples(model, held)):
            return UNTUNED_WEIGHT
        ngrams, observed = self._counting.estimate(remaining, model.info.vocabulary), []
        with model.running(), resources.progress("Tuning", len(examples)) as advance:
            for example in examples:
                right = torch.tensor(example.target)[:, None]
                both = _forced(model, example).cpu(), log_q_of(ngrams, example)
                observed.append(torch.cat([each.gather(1, right) for each in both], 1))
                advance(1)
        return likeliest_weight(*torch.cat(observed).double().exp().T)


def _forced(model: Model, example: TrainingExample) -> Tensor:
    """The teacher-forced log-probabilities of an example, as [tokens, vocabulary]."""
    read = torch.tensor([example.given(model) + example.target[:-1]], device=model.engine.device)
    return model.encode([example.text.source]).step(read).log_probs[0, -len(example.target) :]
