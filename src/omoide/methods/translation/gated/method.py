"""`gated`: kNN-MT over a few dozen entries, with a learned gate in place of τ and λ.

It joins the sentence subsets of Deguchi et al. (2023) and Dai et al. (2023) to a gate in the
spirit of Zheng et al. (2021). A step's cost does not grow with the memory.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from torch import Tensor
from torch.nn.functional import pad

from omoide.core.seams import Neighbours, Prediction, Query, Scores
from omoide.memory.memory import keeping_connections
from omoide.methods.mixing.gate_file import GATE_FILE
from omoide.methods.mixing.interpolation import interpolate
from omoide.methods.mixing.table import TableMixing
from omoide.methods.resources import Resources
from omoide.methods.trained import Trained
from omoide.methods.translation.gated.datastore import (
    BEFORE_START,
    NEIGHBOURS,
    BatchDatastore,
    FoundKeys,
)
from omoide.methods.translation.gated.gate import SHIPPED, TranslationGate
from omoide.methods.translation.gated.key_features import RetrievedEntries
from omoide.methods.translation.gated.step_features import FeatureExtractor
from omoide.models.cuda.graph import MOST_POSITIONS, GraphedFunction, rounded

TRAINING_METHOD = "gate"


@dataclass(frozen=True)
class Gated:
    """The default method for translating.

    Args:
        gate: A file of gate weights. By default, that of a model folder which
            `omoide train gate` made, or else the shipped one.
        short_keys: Whether to search projected keys. Whole states take ten times the bytes.
    """

    gate: Path | None = None
    short_keys: bool = True

    def mixer(self, resources: Resources) -> "GatedMixer":
        model = resources.model
        gate = TranslationGate.load(self.gate or gate_of(model.name)).to(model.engine.device)
        step = GraphedFunction(partial(mix, FeatureExtractor(model), gate))
        return GatedMixer(resources, step, self.short_keys)


def gate_of(model: str) -> Path:
    """The file of the gate that was trained for a model, or else the shipped one."""
    trained = Trained.of(model)
    is_own = trained is not None and trained.method == TRAINING_METHOD
    return Path(model).expanduser() / GATE_FILE if is_own else SHIPPED


def mix(
    extractor: FeatureExtractor,
    gate: TranslationGate,
    log_probs: Tensor,
    output: Tensor,
    *found: Tensor,
) -> tuple[Tensor, Tensor, Tensor]:
    """The mixed log-probabilities, and each neighbour's token and the probability that it gave."""
    seen = extractor.extract(log_probs, output, FoundKeys(*found))
    is_first = (output == BEFORE_START).all(1)[:, None, None]
    weights, lambda_ = gate.calibrated(seen.features, seen.present, seen.ranks, is_first)
    mixed = interpolate(log_probs, seen.neighbours, weights, lambda_)
    return mixed.log_probs, seen.neighbours.tokens, weights * lambda_


@dataclass(frozen=True)
class GatedMixer:
    resources: Resources
    mix: GraphedFunction
    is_short: bool

    def start(self, queries: Sequence[Query]) -> "GatedMixing | None":
        retrieved = retrieve_entries(self.resources, queries, self.is_short)
        if not any(each.keys for each in retrieved):
            return None
        return GatedMixing(BatchDatastore(self.resources.model, retrieved), self.mix, len(queries))

    def prepare(self) -> int:
        return self.resources.make_keys(self.is_short)


def retrieve_entries(
    resources: Resources, queries: Sequence[Query], is_short: bool = True
) -> list[RetrievedEntries]:
    """Each query's entries with their keys. Entries that are too long for keys are left out."""
    with keeping_connections():
        found = [resources.retriever.retrieve(query.text) for query in queries]
    keys = resources.keys_of([hit.entry for hits in found for hit in hits], is_short)
    usable = [[hit for hit in hits if len(keys[hit.entry])] for hits in found]
    lexicon = resources.lexicons.current()
    return [
        RetrievedEntries(query.tokens, hits, [keys[hit.entry] for hit in hits], lexicon)
        for query, hits in zip(queries, usable, strict=True)
    ]


class GatedMixing(TableMixing):
    def __init__(self, store: BatchDatastore, mix: GraphedFunction, inputs: int) -> None:
        super().__init__(store.table, inputs)
        self._store, self._mix = store, mix

    def step(self, prediction: Prediction, output: Tensor) -> Scores:
        spare = rounded(output.shape[1], output.device) - output.shape[1]
        output = pad(output, (spare, 0), value=BEFORE_START) if spare else output
        found = self._store.search(prediction.states, output, self.inputs)
        given = prediction.log_probs, output, *found
        fits_graph = prediction.states.shape[1] <= MOST_POSITIONS
        results = self._mix(len(self.inputs), *given) if fits_graph else self._mix.function(*given)
        log_probs, tokens, probs = results
        neighbours = Neighbours(found.places, tokens, found.distances)
        return Scores(log_probs, neighbours, probs, spare_columns=NEIGHBOURS)
