"""`atlas`: the retriever's objectives of Izacard et al. (2022), "Atlas: Few-shot Learning with
Retrieval Augmented Language Models", with a frozen reader and without its pre-training.

    L = KL(sg target ‖ softmax(s / θ))

    perplexity:     target_k ∝ p(a | q, z_k)
    leave-one-out:  target_k ∝ 1 / p(a | q, all passages but z_k)
    attention:      target_k ∝ (max over z_k's tokens of Σ α · ‖v‖)^(1/T)

The last sum is over heads, layers and the answer. The paper also sums over the tokens, but with a
reader that never learned to fuse, that mostly tells a passage's length, and the retriever learns
that. Its softmax is left out too, since it depends on the scale of the reader's values.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from omoide.methods.options import one_of
from omoide.methods.retrieval.training.shared.corpus import Asked
from omoide.methods.retrieval.training.shared.distillation import (
    DistillationObjective,
    DistillationOptions,
    passage_likelihoods,
)
from omoide.methods.training.data import RetrievalData
from omoide.models.torch.training.trainable_fusion import EncodedPassages, FusingReader

# Every passage gets much attention, and from a flat target the retriever learns nothing.
ATTENTION_TEMPERATURE = 0.05


def leave_one_out(
    reader: FusingReader, encoded: EncodedPassages, answers: list[list[int]]
) -> Tensor:
    others = map(encoded.without, range(encoded.mask.shape[1]))
    return -torch.stack([reader.log_likelihoods(each, answers) for each in others], 1)


def attention(reader: FusingReader, encoded: EncodedPassages, answers: list[list[int]]) -> Tensor:
    cross = reader.cross_attention(encoded, answers)
    logits = cross.logits.masked_fill(~encoded.mask[:, None, None], -torch.inf)
    weighed = logits.flatten(3).softmax(3).view_as(logits) * cross.value_norms
    by_token = (weighed.sum(1) * cross.is_answer[..., None, None]).sum(1)
    return by_token.amax(2).log() / ATTENTION_TEMPERATURE


# Each gives the logarithm of its target, up to a constant: [questions, passages].
TARGETS = {
    "perplexity": passage_likelihoods,
    "leave-one-out": leave_one_out,
    "attention": attention,
}


@dataclass(frozen=True)
class Atlas(DistillationOptions):
    query_only: bool = True
    target: str = "perplexity"

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of(TARGETS, target=self.target)

    def objective(self, data: RetrievalData) -> "AtlasObjective":
        return AtlasObjective(self, data)


class AtlasObjective(DistillationObjective):
    def __init__(self, options: Atlas, data: RetrievalData) -> None:
        super().__init__(options, data)
        self._target = TARGETS[options.target]

    def loss(self, batch: Sequence[Asked], done: float) -> Tensor:
        scores, encoded, answers = self.read(batch)
        return self.distil(self._target(self.reader, encoded, answers), scores)
