"""`dpr`: Karpukhin et al. (2020), "Dense Passage Retrieval for Open-Domain Question Answering".

    L = −mean_i log( exp s(q_i, p_i⁺) / Σ_j exp s(q_i, p_j) )

j runs over the batch's positives, and a hard negative for each: BM25's best without the answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from omoide.methods.retrieval.training.shared.corpus import Asked
from omoide.methods.retrieval.training.shared.objective import (
    QuestionObjective,
    contrastive_loss,
    refuse_reader,
)
from omoide.methods.training.data import RetrievalData, SearchTrainer


@dataclass(frozen=True)
class Dpr(SearchTrainer):
    hard_negatives: bool = True
    separate: bool = False  # an encoder for each side, as in the paper

    def objective(self, data: RetrievalData) -> "DprObjective":
        return DprObjective(self, data)


class DprObjective(QuestionObjective):
    needs, default_batch_size = "questions", 16

    def __init__(self, options: Dpr, data: RetrievalData) -> None:
        refuse_reader(options, data)
        super().__init__(options, data, options.separate)
        self._options = options

    def loss(self, batch: Sequence[Asked], done: float) -> Tensor:
        places = [each.positive for each in batch]
        if self._options.hard_negatives:
            places += [each.negative for each in batch if each.negative is not None]
        queries = self.retriever.queries([each.text for each in batch])
        scores = queries @ self.retriever.passages(self.corpus.documents(places)).T
        return contrastive_loss(scores / self.retriever.temperature, range(len(batch)), places)
