"""`gated`, for a causal model: kNN-LM and a cache, with a learned gate in place of τ, θ, λ and μ.

The gate is shipped, and each memory adapts it to its own held-out passages.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import safetensors.torch
import torch
from torch import Tensor

from omoide.core.seams import Mixing, Prediction, Query, Scores
from omoide.methods.language_model.gated.features import CandidateTokens, find_candidates
from omoide.methods.language_model.gated.gate import CONTROL, SHIPPED, LMGate
from omoide.methods.language_model.shared.history import History
from omoide.methods.language_model.shared.passage_mixing import PassageMixing
from omoide.methods.language_model.shared.tuning import Tuned, held_out_runs, teacher_forced
from omoide.methods.mixing.interpolation import mix_in
from omoide.methods.resources import Resources
from omoide.models.tensors import large_empty
from omoide.search.datastore.passage_store import PassageStore, StoreLoader

CACHE_SIZE = 4096
# A passage that begins as the text does is an exact match, and is followed.
EXACT_TOKENS, EXACT_DISTANCE, EXACT_LAMBDA = 3, 1e-3, 0.9


@dataclass(frozen=True)
class GatedLM:
    """The default method for continuing and scoring text.

    Args:
        gate: A file of gate weights, which each memory then adapts to itself.
    """

    gate: Path = SHIPPED

    def mixer(self, resources: Resources) -> "GatedLMMixer":
        return GatedLMMixer(resources, self.gate)


class LMGateTokens(NamedTuple):
    """A row for each reference token, in the form that the gate's `loss` takes."""

    features: Tensor
    candidates: Tensor
    right: Tensor
    log_probs: Tensor


def new_history() -> History:
    return History(CACHE_SIZE)


def training_tokens(
    store: PassageStore | None,
    history: History,
    seen: Prediction,
    output: Tensor,
    right: Tensor,
    end: int,
) -> LMGateTokens:
    """The features of one teacher-forced stretch of a text, whose next tokens are `right`."""
    history.add(seen.states)
    found = find_candidates(store, history.past(output, right.shape[1]), seen, output, end)
    is_right = (found.tokens == right) & found.log_probs.isfinite()
    log_probs = seen.log_probs.gather(2, right).flatten()
    return LMGateTokens(found.features[0].half(), found.log_probs[0], is_right[0], log_probs)


class GatedLMMixer:
    def __init__(self, resources: Resources, weights: Path) -> None:
        self._resources, self._end = resources, resources.model.info.end
        gate = LMGate.load(weights)
        checksum = zlib.crc32(safetensors.torch.save(gate.state_dict()))
        self._gate = gate.to(resources.model.engine.device)
        self._store_loader = StoreLoader(resources.model, resources.memories, resources.progress)
        self._tuned = Tuned(resources, f"gated-{checksum:08x}", self._tune)

    def start(self, queries: Sequence[Query]) -> "GatedLMMixing | None":
        store = self._store_loader.current()
        if store is None:
            return None
        adapted = self._tuned.current()
        gate = self._gate.with_weights(adapted) if adapted else self._gate
        is_generating = not all(query.is_forced for query in queries)
        return GatedLMMixing(store, gate, self._end, new_history(), is_generating)

    def prepare(self) -> int:
        made = self._store_loader.make_keys()
        self.start([])
        return made

    def control(self) -> "CacheOnlyMixing | None":
        if self._store_loader.current() is None:  # `start` leaves the model alone too.
            return None
        gate = LMGate.load(CONTROL).to(self._resources.model.engine.device)
        return CacheOnlyMixing(gate, self._end, new_history())

    def _tune(self) -> list[float]:
        resources, store, examples = self._resources, self._store_loader.current(), []
        assert store is not None
        for run, stretches in teacher_forced(resources, held_out_runs(resources)):
            rest, history = store.without(resources.memories[0], run.hidden), new_history()
            examples += [training_tokens(rest, history, *each, self._end) for each in stretches]
        return self._gate.adapted(*map(torch.cat, zip(*examples, strict=True))) if examples else []


def _mixed(gate: LMGate, seen: CandidateTokens, prediction: Prediction) -> tuple[Tensor, Tensor]:
    """The new log-probabilities [rows, n, vocabulary], and the candidates' gains in probability."""
    scores, shift = gate(seen.features, seen.log_probs)
    gains = (scores.exp() - (seen.log_probs + shift).exp()).relu()
    mixed = large_empty(*prediction.log_probs.shape, device=scores.device)
    torch.add(prediction.log_probs, shift, out=mixed)
    # Where the candidates ran out, the first is written once more; unchanged, if there are none.
    is_real = seen.log_probs.isfinite()
    scores = scores.where(is_real, mixed.gather(-1, seen.tokens))
    mixed.scatter_(-1, *(each.where(is_real, each[..., :1]) for each in (seen.tokens, scores)))
    return mixed, gains


def _with_exact_matches(gated: Scores, seen: CandidateTokens, output: Tensor) -> Scores:
    """Follow a passage that begins exactly as the prompt does, where the gate alone would hedge."""
    n = gated.log_probs.shape[1]
    lengths = (output >= 0).sum(1)[:, None] + torch.arange(2 - n, 2, device=output.device)
    is_exact = (seen.groups[0].distances < EXACT_DISTANCE) & (lengths[..., None] >= EXACT_TOKENS)
    if gated.weights is None or not is_exact.any():
        return gated
    exact = EXACT_LAMBDA * is_exact / is_exact.sum(-1, keepdim=True).clamp(min=1)
    weights = exact + gated.weights * (1 - exact.sum(-1, keepdim=True))
    return Scores(mix_in(gated.log_probs, seen.neighbours.tokens, exact), seen.neighbours, weights)


@dataclass(frozen=True)
class GatedLMMixing(PassageMixing):
    store: PassageStore
    gate: LMGate
    end: int
    history: History
    is_generating: bool  # Then only the prompt is cached, since caching the output causes loops.

    def step(self, prediction: Prediction, output: Tensor) -> Scores:
        self.history.add(prediction.states[:, :0] if self.is_generating else prediction.states)
        past = self.history.past(output, prediction.states.shape[1])
        seen = find_candidates(self.store, past, prediction, output, self.end)
        mixed, gains = _mixed(self.gate, seen, prediction)
        gated = Scores(mixed, seen.neighbours, seen.credit(gains))
        return _with_exact_matches(gated, seen, output) if self.is_generating else gated

    def read(self, states: Tensor) -> None:
        self.history.add(states)

    def reorder(self, parents: Sequence[int], width: int) -> None:
        self.history.reorder(parents)

    def rewind(self, positions: int) -> None:
        self.history.rewind(0 if self.is_generating else positions)


@dataclass(frozen=True)
class CacheOnlyMixing(Mixing):
    """The method without a memory, for scoring one text: all candidates are its earlier tokens."""

    gate: LMGate
    end: int
    history: History

    def step(self, prediction: Prediction, output: Tensor) -> Scores:
        self.history.add(prediction.states)
        past = self.history.past(output, prediction.states.shape[1])
        seen = find_candidates(None, past, prediction, output, self.end)
        return Scores(_mixed(self.gate, seen, prediction)[0])
