"""`seg-nmt`: Gu, Wang, Cho and Li (2018), "Search Engine Guided Neural Machine Translation".

Each target token of a few close pairs is a slot r, with the context c′ and the state z′ from which
the model predicts it. At step t,

    q_r = softmax_r(cᵀ · M · c′_r − η · β_r)        z̃ = Σ_r q_r · z′_r
    ζ   = σ(MLP([c; z; z̃]))                         β_r ← β_r + ζ · q_r,  the coverage

    deep fusion      p = softmax(W · (ζ · z̃ + (1 − ζ) · z))
    shallow fusion   p(y) = ζ · Σ_r q_r · 1[y′_r = y] + (1 − ζ) · p_model(y)

This is an adaptation to a pretrained Transformer, which stays frozen. c is what its last layer
reads of the source, M is diagonal, and the gate also sees z ⊙ z̃.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor, nn

from omoide.core.entries import Entry, Hit
from omoide.core.seams import Mixer, Prediction, Query, Scores
from omoide.methods.mixing.interpolation import interpolate_probs
from omoide.methods.mixing.table import TableMixing
from omoide.methods.options import between, one_of
from omoide.methods.resources import Resources
from omoide.methods.trained import require_trained
from omoide.methods.training.data import TrainingData
from omoide.methods.training.fine_tune import Batch
from omoide.methods.training.layers import trained_layers
from omoide.methods.translation.shared.copy_attention import Slots, attention, copying_losses
from omoide.methods.translation.shared.objective import AugmentedObjective, queries_of
from omoide.models.tensors import unit_rms
from omoide.models.torch.seq2seq_hooks import Seq2SeqHooks
from omoide.search.datastore.keys import forcing_batches
from omoide.text.segmentation.words import words

NAME = "seg-nmt"
HIDDEN = 128
LEARNING_RATE = 3e-3
KEPT_BYTES = 1 << 30  # of the frozen model's states, in training


@dataclass(frozen=True)
class SegNmt:
    fusion: str = "shallow"
    coverage: bool = True
    entries: int = 4  # at most

    def __post_init__(self) -> None:
        one_of(("shallow", "deep"), fusion=self.fusion)
        between(1, 32, entries=self.entries)

    def objective(self, data: TrainingData) -> "SegObjective":
        return SegObjective(self, data)

    def network(self, resources: Resources) -> Seq2SeqHooks:
        return Seq2SeqHooks(resources.model, NAME)

    def mixer(self, resources: Resources) -> "SegMixer":
        require_trained(resources.model.name, NAME, fusion=self.fusion, coverage=self.coverage)
        hooks = self.network(resources)
        guide = trained_layers(lambda: Guide(hooks, self.coverage), resources)
        return SegMixer(self, hooks, guide, resources)


def covering(text: str, hits: Sequence[Hit], most: int) -> list[Entry]:
    """Greedily choose entries, closest first, that each cover a new word of the text."""
    missing, chosen = set(words(text)), list[Entry]()
    for hit in hits:
        if len(chosen) < most and (found := missing.intersection(words(hit.entry.source))):
            missing -= found
            chosen.append(hit.entry)
    return chosen


class Stored(NamedTuple):
    contexts: Tensor  # [rows, slots, context width]
    finals: Tensor  # [rows, slots, width]
    is_real: Tensor  # [rows, slots]


class Guidance(NamedTuple):
    weights: Tensor  # [rows, n, slots], ζ · q
    coverage: Tensor  # [rows, n + 1, slots], β before each step and after the last

    def fused(self, finals: Tensor, stored: Stored) -> Tensor:
        """ζ · z̃ + (1 − ζ) · z"""
        return self.weights @ stored.finals + (1 - self.weights.sum(-1, keepdim=True)) * finals


class Guide(nn.Module):
    def __init__(self, hooks: Seq2SeqHooks, coverage: bool) -> None:
        super().__init__()
        contexts, width = hooks.context_width, hooks.width
        self.metric = nn.Parameter(torch.ones(contexts))  # M
        self.penalty = nn.Parameter(torch.zeros(()), requires_grad=coverage)  # η
        self.gate = nn.Sequential(
            nn.Linear(contexts + 3 * width, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, 1)
        )

    def forward(self, contexts: Tensor, finals: Tensor, stored: Stored, start: Tensor) -> Guidance:
        """`start` [rows, slots] is β before the first of the n steps."""
        c, z, theirs = unit_rms(contexts), unit_rms(finals), unit_rms(stored.finals)
        matches = (c * self.metric) @ unit_rms(stored.contexts).mT / c.shape[-1] ** 0.5
        steps, coverage = [], [start[:, None]]
        for match, c_t, z_t in zip(*(each.split(1, 1) for each in (matches, c, z)), strict=True):
            q = attention(match - self.penalty * coverage[-1], stored.is_real)
            read = q @ theirs
            seen = torch.cat([c_t, z_t, read, z_t * read], -1)
            steps.append(self.gate(seen / 8).sigmoid() * q)  # So many inputs would saturate tanh.
            coverage.append(coverage[-1] + steps[-1])
        return Guidance(torch.cat(steps, 1), torch.cat(coverage, 1))


@dataclass
class SegMixer(Mixer):
    options: SegNmt
    hooks: Seq2SeqHooks
    guide: Guide
    resources: Resources
    room: int = 0  # bytes, for more states to keep
    _kept: dict[Entry, Tensor] = field(default_factory=dict)

    def start(self, queries: Sequence[Query]) -> "SegMixing | None":
        filled = self.slots(queries)
        return filled and SegMixing(self, *filled)

    @torch.no_grad()
    def slots(self, queries: Sequence[Query]) -> tuple[Slots, Stored] | None:
        hooks, retrieve = self.hooks, self.resources.retriever.retrieve
        found = [covering(q.text, retrieve(q.text), self.options.entries) for q in queries]
        if not (states := self._states(dict.fromkeys(entry for its in found for entry in its))):
            return None
        tokens_of = self.resources.tokens_of
        targets = [[(e, tokens_of(e)[1]) for e in its if e in states] for its in found]
        slots = Slots.of(targets, hooks.device)
        spread = slots.spread(torch.cat([states[entry] for entry in slots.table.entries]))
        return slots, Stored(*hooks.parted(spread), slots.keys >= 0)

    def _states(self, entries: Collection[Entry]) -> dict[Entry, Tensor]:
        """[c′; z′] for each token, of the entries that are short enough."""
        states = {entry: self._kept[entry] for entry in entries if entry in self._kept}
        hooks, new = self.hooks, [entry for entry in entries if entry not in states]
        pairs = [*map(self.resources.tokens_of, new)]
        for batch in forcing_batches(hooks.model, pairs):
            sources, targets = zip(*(pairs[place] for place in batch), strict=True)
            forced = hooks.force(hooks.encode(sources), targets)
            both = torch.cat([forced.contexts, forced.finals], -1)[forced.is_real]
            made = dict(zip((new[p] for p in batch), both.split([*map(len, targets)]), strict=True))
            states |= made
            if both.nbytes <= self.room:
                self._kept |= made
                self.room -= both.nbytes
        return states


class SegMixing(TableMixing):
    def __init__(self, mixer: SegMixer, slots: Slots, stored: Stored) -> None:
        super().__init__(slots.table, len(slots.keys))
        self._mixer, self._slots, self._stored = mixer, slots, stored
        self._coverage = torch.zeros_like(slots.keys, dtype=torch.float32)[:, None]

    def step(self, prediction: Prediction, output: Tensor) -> Scores:
        hooks, stored = self._mixer.hooks, self._stored
        contexts, finals = hooks.parted(prediction.states)
        guidance = self._mixer.guide.forward(contexts, finals, stored, self._coverage[:, -1])
        self._coverage = guidance.coverage
        found = self._slots.strongest(self.rows, guidance.weights)
        if self._mixer.options.fusion == "shallow":
            return interpolate_probs(prediction.log_probs, *found)
        return Scores(hooks.logits(guidance.fused(finals, stored)).log_softmax(-1), *found)

    def reorder(self, parents: Sequence[int], width: int) -> None:
        before = self.rows
        super().reorder(parents, width)
        self._coverage = self._coverage[list(parents)]
        if self.rows != before:
            self._stored = Stored(*(each[list(parents)] for each in self._stored))

    def rewind(self, positions: int) -> None:
        self._coverage = self._coverage[:, : self._coverage.shape[1] - positions]


class SegObjective(AugmentedObjective):
    needs_torch = True

    def __init__(self, options: SegNmt, data: TrainingData) -> None:
        super().__init__(NAME, options, data)
        guide = self.add(lambda: Guide(self.hooks, options.coverage), True, LEARNING_RATE)
        self.mixer = SegMixer(options, self.hooks, guide, self.resources, KEPT_BYTES)

    def losses(self, batch: Batch) -> Tensor:
        hooks, guide, forced = self.hooks, self.mixer.guide, self.force(batch)
        if (filled := self.mixer.slots(queries_of(batch))) is None:
            return hooks.losses(forced) + 0 * guide.metric.sum()  # The loop needs a gradient.
        slots, stored = filled
        guidance = guide.forward(forced.contexts, forced.finals, stored, 0.0 * stored.is_real)
        self.metrics = {"ζ": float(guidance.weights.detach().sum(-1)[forced.is_real].mean())}
        if self.mixer.options.fusion == "deep":
            return hooks.losses(forced, guidance.fused(forced.finals, stored))
        tokens = self.model.readable(slots.tokens)
        return copying_losses(hooks.losses(forced), guidance.weights, tokens, forced.targets)
