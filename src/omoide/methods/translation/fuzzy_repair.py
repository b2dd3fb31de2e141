"""`fuzzy-repair`: Bulté and Tezcan (2019), "Neural Fuzzy Repair: Integrating Fuzzy Matches into
Neural Machine Translation". An ordinary model is trained on inputs with the targets of their
fuzzy matches, and on the plain inputs too.

    concatenated    x ‖ y′₁ ‖ y′₂ ‖ y′₃
    separate        x ‖ y′₁,  x ‖ y′₂  and  x ‖ y′₃ in training, and the first in use

Each time a pair comes up, one of its rows is drawn, so all formats make equally many updates.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from omoide.core.seams import Query
from omoide.methods.options import at_least, between, one_of
from omoide.methods.resources import Resources
from omoide.methods.trained import require_trained
from omoide.methods.training.data import TrainingData
from omoide.methods.training.fine_tune import Batch
from omoide.methods.translation.shared.appended_targets import (
    AppendedTarget,
    appended,
    separator,
    text_part,
)
from omoide.methods.translation.shared.objective import AugmentedObjective, queries_of

NAME = "fuzzy-repair"


@dataclass(frozen=True)
class FuzzyRepair:
    format: str = "concatenated"
    matches: int = 2
    threshold: float = 0.5  # of the fuzzy score

    def __post_init__(self) -> None:
        one_of(("concatenated", "separate"), format=self.format)
        between(1, 8, matches=self.matches)
        at_least(0, threshold=self.threshold)

    def objective(self, data: TrainingData) -> "FuzzyRepairObjective":
        return FuzzyRepairObjective(self, data)

    def augmenter(self, resources: Resources) -> "FuzzyAugmenter":
        require_trained(resources.model.name, NAME, format=self.format)
        return FuzzyAugmenter(self, resources)


@dataclass(frozen=True)
class FuzzyAugmenter:
    options: FuzzyRepair
    resources: Resources

    def augment(self, query: Query, room: int) -> Query:
        return self.rows(query, room)[0]

    def rows(self, query: Query, room: int) -> list[Query]:
        """The query's variants for training. The first is used at inference; the last is plain."""
        options, model, shown = self.options, self.resources.model, []
        for hit in self.resources.retriever.retrieve(query.text)[: options.matches]:
            if hit.score >= options.threshold:
                _, target = self.resources.tokens_of(hit.entry)
                shown.append(AppendedTarget(hit.entry, target[text_part(model, target)]))
        groups = [[each] for each in shown] if options.format == "separate" else [shown]
        return [*(appended(query, its, separator(model), room) for its in groups if its), query]


class FuzzyRepairObjective(AugmentedObjective):
    def __init__(self, options: FuzzyRepair, data: TrainingData) -> None:
        super().__init__(NAME, options, data)
        self.matches = FuzzyAugmenter(options, self.resources)

    def loss(self, batch: Batch, done: float) -> Tensor:
        rows = [self.matches.rows(each, self.model.longest_source) for each in queries_of(batch)]
        draw = float(torch.rand(()))  # One for all, or plain rows would be padded to long ones.
        queries = [its[int(draw * len(its))] for its in rows]
        return self.hooks.losses(self.force(batch, queries)).mean()

    def losses(self, batch: Batch) -> Tensor:
        room = self.model.longest_source
        queries = [self.matches.augment(each, room) for each in queries_of(batch)]
        return self.hooks.losses(self.force(batch, queries))
