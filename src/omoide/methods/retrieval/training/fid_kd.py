"""`fid-kd`: Izacard and Grave (2021), "Distilling Knowledge from Reader to Retriever".

    G_k = the mean cross-attention logit of the first decoder position, over layers, heads and
          the tokens of passage k
    L = KL(softmax(sg G) ‖ softmax(s / θ))

A run is one round, with a frozen reader. The paper takes turns with `fid`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from omoide.methods.retrieval.training.shared.corpus import Asked
from omoide.methods.retrieval.training.shared.distillation import (
    DistillationObjective,
    DistillationOptions,
)
from omoide.methods.training.data import RetrievalData
from omoide.models.torch.training.trainable_fusion import EncodedPassages, FusingReader


@dataclass(frozen=True)
class FidKd(DistillationOptions):
    def objective(self, data: RetrievalData) -> "FidKdObjective":
        return FidKdObjective(self, data)


def attention_scores(reader: FusingReader, encoded: EncodedPassages) -> Tensor:
    """The reader's attention score G of each passage, as [questions, passages]."""
    nothing = [[reader.model.info.end]] * len(encoded.mask)  # The first position sees no answer.
    logits = reader.cross_attention(encoded, nothing).logits[:, :, 0].mean(1)
    return (logits * encoded.mask).sum(2) / encoded.mask.sum(2)


class FidKdObjective(DistillationObjective):
    def loss(self, batch: Sequence[Asked], done: float) -> Tensor:
        scores, encoded, _ = self.read(batch)
        return self.distil(attention_scores(self.reader, encoded), scores)
