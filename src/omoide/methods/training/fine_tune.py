"""`fine-tune`: ordinary training on a memory's entries, the control for every other method.

loss = − mean over target tokens of log softmax(φ(h))[y]
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from omoide.core.errors import InputError
from omoide.memory.holdout import split_memories
from omoide.methods.trained import Trained
from omoide.methods.training.data import TrainingData
from omoide.methods.training.examples import TrainingExample, tokenise_entries, training_examples
from omoide.models.model import LanguageModel
from omoide.models.torch.training.trainable import Trainable
from omoide.training.batches import Batches
from omoide.training.objective import DevScore, digest

PAIRS_A_BATCH, PASSAGES_A_BATCH = 16, 4
LEARNING_RATE = 5e-5
T5_LEARNING_RATE = 5e-4  # Its weights are far larger than other families'.

Batch = Sequence[TrainingExample]


@dataclass(frozen=True)
class FineTune:
    def objective(self, data: TrainingData) -> "NextToken":
        return NextToken(data)


class NextToken:
    """Cross-entropy on the targets of pairs, or on passages. Each memory is a domain."""

    def __init__(self, data: TrainingData) -> None:
        self.model = model = data.model
        self._trainable = Trainable(model)
        self.module: torch.nn.Module = self._trainable.network
        self.learning_rate = T5_LEARNING_RATE if "t5" in model.info.family else LEARNING_RATE
        usual = PASSAGES_A_BATCH if isinstance(model, LanguageModel) else PAIRS_A_BATCH
        self.batch_size = data.batch_size or usual
        self.domains, dev = split_memories(
            data.memories,
            data.dev,
            lambda entries: tokenise_entries(model, entries, data.raw),
            lambda text: len(text.target),
        )
        self._examples, self.dev = (
            [
                each
                for domain, texts in enumerate(its)
                for each in training_examples(model, texts, domain)
            ]
            for its in (self.domains, dev)
        )
        if not (self._examples and self.dev):
            raise InputError(
                f"No {'development' if self._examples else 'training'} entry is short enough for "
                f"{model.name}; give shorter ones."
            )
        self.batches = Batches(self._examples, self.batch_size, lambda each: each.length)
        self.steps_per_epoch = self.batches.per_epoch
        self.identity: dict[str, object] = {
            "method": "fine-tune",
            "model": model.fingerprint,
            "entries": digest(
                f"{t.source}{t.target}{n}"
                for n, its in enumerate([*self.domains, *dev])
                for t in its
            ),
            "batch_size": self.batch_size,
        }
        self.metrics: dict[str, float] = {}
        self.rate_multipliers: dict[str, float] = {}

    def batch(self, seed: int, step: int) -> Batch:
        return self.batches.at(seed, step)

    def loss(self, batch: Batch, done: float) -> Tensor:
        return self.losses(batch).mean()

    def score(self, trained: bool) -> DevScore:
        judge = self.losses if trained else self.plain_losses
        losses = [judge(batch) for batch in self.batches.by_length(self.dev)]
        return DevScore("perplexity", float(torch.cat(losses).mean().exp()))

    def save(self, folder: Path, done: float) -> None:
        self._trainable.save(folder)
        Trained("fine-tune").save(folder)

    def logits(self, batch: Batch) -> Tensor:
        """The logits φ(h) of all target tokens, as [tokens, vocabulary]."""
        return self._trainable.logits(
            [each.text.source for each in batch],
            [each.given(self.model) for each in batch],
            [each.target for each in batch],
        )

    def plain_losses(self, batch: Batch) -> Tensor:
        """The loss of each target token under the model alone."""
        return cross_entropy(self.logits(batch), batch)

    def losses(self, batch: Batch) -> Tensor:
        """The loss of each target token under the model with its method."""
        return self.plain_losses(batch)


def cross_entropy(logits: Tensor, batch: Batch) -> Tensor:
    """The loss of each target token of the batch."""
    right = torch.tensor([token for each in batch for token in each.target], device=logits.device)
    return torch.nn.functional.cross_entropy(logits, right, reduction="none")
