"""Training `neighbor-edit`: Niwa, Takase and Okazaki (2022), "Nearest Neighbor Non-autoregressive
Text Generation". `method.py` decodes with the result.

It imitates an oracle. The loss is the sum of three cross-entropies, on inputs from two schemes:

    neighbour-centred   delete from z₀                    insert into what the oracle keeps of z₀
    target-centred      delete from the model's filling   insert into y, less random tokens

A pair takes the first where its neighbour's target z₀ is at least `threshold` like its own y.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import compress
from pathlib import Path

import torch
from rapidfuzz.distance import Indel
from sacrebleu import CHRF
from torch import Tensor, nn

from omoide.core.entries import Entry
from omoide.methods.options import between
from omoide.methods.subwords.vocabulary import ids_of
from omoide.methods.trained import Trained
from omoide.methods.training.data import ScratchData
from omoide.methods.training.from_scratch import (
    ScratchObjective,
    SubwordOptions,
    TrainingPair,
    refuse_start,
)
from omoide.methods.training.layers import save_layers
from omoide.methods.translation.neighbor_edit.editor import (
    MOST_INSERTED,
    Editor,
    EditState,
    EditToken,
    Oracle,
    Policies,
    read,
    with_gaps,
)
from omoide.methods.translation.neighbor_edit.method import NAME, NeighborEdit
from omoide.methods.translation.shared.objective import LeaveOneOut
from omoide.models.torch.training.scratch import GAP, EncodedSources, save_checkpoint
from omoide.search.lexical.fuzzy import FuzzyRetriever
from omoide.training.objective import DevScore


@dataclass(frozen=True)
class NeighborEditTraining(SubwordOptions):
    neighbour: bool = True  # or else it is the Levenshtein Transformer
    threshold: float = 0.5
    smoothing: float = 0.1  # of the fills

    def __post_init__(self) -> None:
        super().__post_init__()
        between(0, 1, threshold=self.threshold, smoothing=self.smoothing)

    def from_scratch(self, data: ScratchData) -> "NeighborEditObjective":
        refuse_start(NAME, data)
        return NeighborEditObjective(self, data)


class NeighborEditObjective(ScratchObjective):
    def __init__(self, options: NeighborEditTraining, data: ScratchData) -> None:
        super().__init__(NAME, options, data)
        self._threshold, self._smoothing = options.threshold, options.smoothing
        self._use, self._bpe = NeighborEdit(options.neighbour), self.vocabulary.bpe()
        self._network = self.new_network(len(self.vocabulary.ids))
        self._policies = self.new(lambda: Policies(options.width))
        self.module = nn.ModuleDict({"model": self._network, "layers": self._policies})
        self._by_entry = {row.entry: row for row in self.rows}
        self._retriever = LeaveOneOut(FuzzyRetriever(data.memories), self._by_entry)
        self._nearest: dict[Entry, list[int]] = {}

    def neighbour(self, row: TrainingPair) -> list[int]:
        """z₀, the target of the closest entry other than the pair itself."""
        if row.entry not in self._nearest:
            hits = self._retriever.retrieve(row.entry.source) if self._use.neighbour else []
            text = self._by_entry[hits[0].entry].target if hits else ""
            (self._nearest[row.entry],) = ids_of(self._bpe, [text])
        return self._nearest[row.entry]

    def start(self, row: TrainingPair, target: list[int]) -> tuple[list[int] | None, list[int]]:
        """The deletion input (None unless it is z₀), and the insertion input."""
        nearest = self.neighbour(row)
        if nearest and Indel.normalized_similarity(nearest, target) >= self._threshold:
            return nearest, list(compress(nearest, Oracle.of(nearest, target).keeps))
        kept = torch.randperm(len(target))[: int(torch.randint(len(target) + 1, ()))]
        return None, [target[place] for place in sorted(kept.tolist())]

    def loss(self, batch: Sequence[TrainingPair], done: float) -> Tensor:
        targets = ids_of(self._bpe, (row.target for row in batch))
        encoded = EncodedSources.of(self._network, ids_of(self._bpe, (row.source for row in batch)))
        nearest, partial = zip(*map(self.start, batch, targets), strict=True)
        oracles = list(map(Oracle.of, partial, targets))

        counts = [min(count, MOST_INSERTED) for each in oracles for count in each.counts]
        counting = _mean_loss(self._policies.counting(read(encoded, partial)), counts)

        gapped = [with_gaps(z, o.counts, GAP) for z, o in zip(partial, oracles, strict=True)]
        states = torch.cat([each[1:-1] for each in read(encoded, gapped)])
        logits = encoded.logits(states[[token == GAP for each in gapped for token in each]])
        filling = _mean_loss(logits, [t for o in oracles for t in o.fills], self._smoothing)

        guesses = iter((logits[:, GAP + 1 :].argmax(1) + GAP + 1).tolist())
        own = [[next(guesses) if token == GAP else token for token in each] for each in gapped]
        wrong = [z or filled for z, filled in zip(nearest, own, strict=True)]
        keeps = [int(keep) for each in map(Oracle.of, wrong, targets) for keep in each.keeps]
        deleting = _mean_loss(self._policies.keeping(read(encoded, wrong)), keeps)

        parts = {"deleting": deleting, "counting": counting, "filling": filling}
        self.metrics = {name: each.item() for name, each in parts.items()}
        return deleting + counting + filling

    def score(self, trained: bool) -> DevScore:
        """chrF on the dev set. Before training, it scores the unedited neighbour."""
        rounds = self._use.rounds if trained else 0
        editor = Editor(
            self._network, self._policies, lambda id: self._bpe.decode([id]), rounds, 0.0
        )
        texts, references = [], []
        for batch in self.batches.by_length(self.dev):
            sources = ids_of(self._bpe, (row.source for row in batch))
            drafts = [
                EditState(number, list(map(EditToken, self.neighbour(row))), 3 * len(source) + 16)
                for number, (row, source) in enumerate(zip(batch, sources, strict=True))
            ]
            editor.edit(sources, drafts)
            texts += [self._bpe.decode(list(draft.ids)) for draft in drafts]
            references += [row.target for row in batch]
        note = "The score before is that of copying the neighbour." if self._use.neighbour else None
        value = CHRF().corpus_score(texts, [references]).score
        return DevScore("chrF", value, higher_is_better=True, note=note)

    def save(self, folder: Path, done: float) -> None:
        save_checkpoint(self._network, self._bpe, folder)
        save_layers(self._policies, folder)
        trained = Trained(NAME, asdict(self._use), needs_method=True, works_alone=True)
        replace(trained, needs_torch=True, only_for="translate").save(folder)


def _mean_loss(logits: Tensor, right: list[int], smoothing: float = 0.0) -> Tensor:
    """The mean cross-entropy, or 0 if there is nothing to predict."""
    labels = torch.tensor(right, dtype=torch.int64, device=logits.device)
    total = nn.functional.cross_entropy(logits, labels, reduction="sum", label_smoothing=smoothing)
    return total / max(1, len(right))
