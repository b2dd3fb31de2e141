"""`gated`: kNN-MT over a few dozen entries, with a learned gate in place of τ and λ.

It joins the sentence subsets of Deguchi et al. (2023) and Dai et al. (2023) to a gate in the
spirit of Zheng et al. (2021). A step's cost does not grow with the memory.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import pad

from omoide.core.seams import Neighbours, Prediction, Query, Scores
from omoide.memory.memory import keeping_connections
from omoide.methods.mixing.interpolation import LARGEST_TRUST, interpolate
from omoide.methods.mixing.table import TableMixing
from omoide.methods.resources import Resources
from omoide.methods.translation.gated.datastore import (
    BEFORE_START,
    NEIGHBOURS,
    Describer,
    Evidence,
    Found,
)
from omoide.methods.translation.gated.gate import SHIPPED, Gate
from omoide.methods.translation.gated.key_features import Examples
from omoide.models.cuda.graph import MOST_POSITIONS, Replayed, rounded

PRIORITY = 3.0  # what a neighbour's logit loses for each memory that stands before its own
# Added to λ's logit. Training hedges against being wrong, which is worth nothing to an argmax.
BOLDNESS = 0.6
LEAST_TRUST = 0.1  # A smaller λ would only tip the model's own close calls.
# At the first token every entry's beginning is near, and a wrong one can derail a small model.
LEAST_FIRST_TRUST = 0.3


@dataclass(frozen=True)
class Gated:
    """The default method. `gate` names other weights than the shipped ones."""

    gate: Path = SHIPPED
    short_keys: bool = True  # or else whole states, at ten times the bytes

    def mixer(self, resources: Resources) -> "GatedMixer":
        gate = Gate.load(self.gate).to(resources.model.engine.device)
        step = Replayed(partial(mix, Describer(resources.model), gate))
        return GatedMixer(resources, step, self.short_keys)


def mix(
    describer: Describer, gate: Gate, log_probs: Tensor, output: Tensor, *found: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The mixed log-probabilities, and each neighbour's token and the probability that it gave."""
    seen = describer.describe(log_probs, output, Found(*found))
    shares, trust = gate(seen.features, seen.present, -PRIORITY * seen.ranks)
    bold = (trust + BOLDNESS).sigmoid().clamp(max=LARGEST_TRUST)
    is_first = (output == BEFORE_START).all(1)[:, None, None]
    trust = bold.where(trust.sigmoid() >= torch.where(is_first, LEAST_FIRST_TRUST, LEAST_TRUST), 0)
    mixed = interpolate(log_probs, seen.neighbours, shares, trust)
    return mixed.log_probs, seen.neighbours.tokens, shares * trust


@dataclass(frozen=True)
class GatedMixer:
    resources: Resources
    mix: Replayed
    is_short: bool

    def start(self, queries: Sequence[Query]) -> "GatedMixing | None":
        examples = gather_examples(self.resources, queries, self.is_short)
        if not any(each.keys for each in examples):
            return None
        evidence = Evidence(self.resources.model, examples)
        return GatedMixing(evidence, self.mix, len(queries))

    def prepare(self) -> int:
        return self.resources.make_keys(self.is_short)


def gather_examples(
    resources: Resources, queries: Sequence[Query], is_short: bool = True
) -> list[Examples]:
    with keeping_connections():
        found = [resources.retriever.retrieve(query.text) for query in queries]
    keys = resources.keys_of([hit.entry for hits in found for hit in hits], is_short)
    usable = [[hit for hit in hits if len(keys[hit.entry])] for hits in found]
    return [
        Examples(query.tokens, hits, [keys[hit.entry] for hit in hits])
        for query, hits in zip(queries, usable, strict=True)
    ]


class GatedMixing(TableMixing):
    def __init__(self, evidence: Evidence, mix: Replayed, inputs: int) -> None:
        super().__init__(evidence.store, inputs)
        self.evidence, self.mix = evidence, mix

    def step(self, prediction: Prediction, output: Tensor) -> Scores:
        spare = rounded(output.shape[1], output.device) - output.shape[1]
        output = pad(output, (spare, 0), value=BEFORE_START) if spare else output
        found = self.evidence.find(prediction.states, output, self.inputs)
        given = prediction.log_probs, output, *found
        is_short = prediction.states.shape[1] <= MOST_POSITIONS
        results = self.mix(len(self.inputs), *given) if is_short else self.mix.function(*given)
        log_probs, tokens, weights = results
        neighbours = Neighbours(found.places, tokens, found.distances)
        return Scores(log_probs, neighbours, weights, spare_columns=NEIGHBOURS)
