"""`emdr2`: Sachan et al. (2021), "End-to-End Training of Multi-Document Reader and Retriever for
Open-Domain Question Answering".

    L = −log p(a | q, z_1 … z_K) − log Σ_k sg[p(a | q, z_k)] · softmax_k(s / θ)

The first term trains the reader, and the second the retriever. The sum is over whole answers, as
in the paper; the released code sums for each token apart.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from torch import Tensor

from omoide.methods.retrieval.training import fid
from omoide.methods.retrieval.training.realm import marginal_loss
from omoide.methods.retrieval.training.shared.corpus import Asked
from omoide.methods.retrieval.training.shared.distillation import (
    DistillationObjective,
    DistillationOptions,
    passage_likelihoods,
)
from omoide.methods.trained import READER
from omoide.methods.training.data import RetrievalData
from omoide.training.objective import DevScore


@dataclass(frozen=True)
class Emdr2(DistillationOptions):
    result: ClassVar[str] = "ask --model"

    def objective(self, data: RetrievalData) -> "Emdr2Objective":
        return Emdr2Objective(self, data)


class Emdr2Objective(DistillationObjective):
    def __init__(self, options: Emdr2, data: RetrievalData) -> None:
        super().__init__(options, data)
        self.module["reader"] = self.reader.requires_grad_(True)
        self.trained = replace(self.trained, ask=fid.NAME)

    def loss(self, batch: Sequence[Asked], done: float) -> Tensor:
        of_reader, of_retriever = self.terms(batch)
        return of_reader + of_retriever

    def terms(self, batch: Sequence[Asked]) -> tuple[Tensor, Tensor]:
        scores, encoded, answers = self.read(batch)
        fused = self.reader.log_likelihoods(encoded, answers)
        by_passage = passage_likelihoods(self.reader, encoded, answers)
        return -fused.mean(), marginal_loss(scores, by_passage)

    def score(self, trained: bool) -> DevScore:
        rankings = self.rankings()
        found = self.dev_set.to_read(rankings, self._k)
        return self.dev_set.score(rankings, fid.answers_of(self.reader, found))

    def save(self, folder: Path, done: float) -> None:
        super().save(folder, done)
        self.reader.save(folder / READER)
