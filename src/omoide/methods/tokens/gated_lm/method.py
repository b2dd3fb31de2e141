"""`gated`, for a causal model: kNN-LM and a cache, with a learned gate in place of τ, θ, λ and μ.

The gate is shipped. Each memory adds three numbers of its own to the gate's logits.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from omoide.core.entries import Entry
from omoide.core.seams import Prediction, Query, Scores
from omoide.methods.resources import Resources
from omoide.methods.tokens.gate import Gate, gate_loss
from omoide.methods.tokens.gated_lm.evidence import EXCESS, FROM_MEMORY, IS_FROM_TEXT, observe
from omoide.methods.tokens.history import History
from omoide.methods.tokens.interpolation import mix_in
from omoide.methods.tokens.tuning import Tuned, held_out_runs, replay
from omoide.search.passage_store import PassageStore, Shelving

SHIPPED = Path(__file__).with_name("gate.safetensors")
CACHE_SIZE = 4096
CAUTION = 20.0  # nats that an offset of 1 must gain, so that a few tokens move none far


@dataclass(frozen=True)
class GatedLM:
    """The default method. `gate` names other weights than the shipped ones."""

    gate: Path = SHIPPED

    def mixer(self, resources: Resources) -> "GatedLMMixer":
        gate = Gate.load(self.gate).to(resources.model.engine.device)
        shelving = Shelving(resources.model, resources.memories, resources.progress)
        name = f"gated-{gate.checksum():08x}"
        tuned = Tuned(resources, name, partial(_tune, gate, resources, shelving))
        return GatedLMMixer(gate, shelving, tuned, resources.model.card.end)


class Lesson(NamedTuple):
    features: Tensor  # [tokens, candidates, FEATURES]
    present: Tensor
    right: Tensor  # [tokens, candidates]
    log_probs: Tensor  # [tokens], the model's


def new_history() -> History:
    return History(CACHE_SIZE)


def lesson(
    store: PassageStore, history: History, seen: Prediction, output: Tensor, right: Tensor, end: int
) -> Lesson:
    history.add(seen.states)
    found = observe(store, history.past(output, right.shape[1]), seen, output, end)
    is_right = (found.tokens == right) & found.present
    log_probs = seen.log_probs.gather(2, right).flatten()
    return Lesson(found.features[0].half(), found.present[0], is_right[0], log_probs)


def weigh(gate: Gate, offsets: Tensor, features: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
    """The offsets favour the text over the memory, far candidates, and all over the model."""
    shares, trust = gate(features, present, features[..., [IS_FROM_TEXT, EXCESS]] @ offsets[:2])
    return shares, trust + offsets[2]


def _tune(gate: Gate, resources: Resources, shelving: Shelving) -> list[float]:
    store, lessons = shelving.current(), []
    assert store is not None
    for run, stretches in replay(resources, held_out_runs(resources)):
        rest, history = store.without(resources.memories[0], run.hidden), new_history()
        lessons += [lesson(rest, history, *each, resources.model.card.end) for each in stretches]
    if not lessons:
        return [0.0] * 3
    with torch.inference_mode(False), torch.enable_grad():
        features, present, right, log_probs = map(torch.cat, zip(*lessons, strict=True))
        features = features.float()
        offsets = features.new_zeros(3, requires_grad=True)
        optimiser = torch.optim.LBFGS([offsets], max_iter=8, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimiser.zero_grad()
            losses = gate_loss(*weigh(gate, offsets, features, present), right, log_probs)
            mean = losses.mean() + CAUTION * offsets.square().sum() / len(losses)
            mean.backward()
            return mean

        optimiser.step(loss)
    return offsets.tolist()


@dataclass(frozen=True)
class GatedLMMixer:
    gate: Gate
    shelving: Shelving
    tuned: Tuned
    end: int

    def start(self, queries: Sequence[Query]) -> "GatedLMMixing | None":
        store = self.shelving.current()
        if store is None:
            return None
        offsets = torch.tensor(self.tuned.current(), device=store.tokens.device)
        is_writing = not all(query.is_forced for query in queries)
        return GatedLMMixing(store, self.gate, offsets, self.end, new_history(), is_writing)

    def prepare(self) -> int:
        made = self.shelving.make_keys()
        self.start([])
        return made


@dataclass(frozen=True)
class GatedLMMixing:
    store: PassageStore
    gate: Gate
    offsets: Tensor
    end: int
    history: History
    is_writing: bool  # Then only the prompt is cached: its own output would lead it into loops.

    def step(self, prediction: Prediction, output: Tensor) -> Scores:
        self.history.add(prediction.states[:, :0] if self.is_writing else prediction.states)
        past = self.history.past(output, prediction.states.shape[1])
        seen = observe(self.store, past, prediction, output, self.end)
        shares, trust = weigh(self.gate, self.offsets, seen.features, seen.present)
        # Some probability stays with the model, so that a constraint always leaves a way on.
        weights = shares * trust.sigmoid().clamp(max=0.9999)
        mixed = mix_in(prediction.log_probs, seen.tokens, weights)
        return Scores(mixed, seen.neighbours, weights[..., :FROM_MEMORY])

    def read(self, states: Tensor) -> None:
        self.history.add(states)

    def reorder(self, parents: Sequence[int], width: int) -> None:
        self.history.reorder(parents)

    def rewind(self, positions: int) -> None:
        self.history.rewind(0 if self.is_writing else positions)

    def entry(self, key: int) -> Entry | None:
        return self.store.entry(key)

    def continuation(self, key: int, length: int) -> list[int]:
        return self.store.continuation(key, length)
