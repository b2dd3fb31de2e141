"""`knn-mt`: Khandelwal, Fan, Jurafsky, Zettlemoyer and Lewis (2021),
"Nearest Neighbor Machine Translation".

    p_kNN(y) ∝ Σᵢ 1[vᵢ = y] · exp(−‖q − keyᵢ‖² / τ), over the k nearest keys of the whole memory
    p(y)     = λ · p_kNN(y) + (1 − λ) · p_model(y)

The paper searches a quantised Faiss index. This search is exact.
"""

import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from omoide.core.entries import Entry
from omoide.core.seams import Neighbours, Prediction, Query, Scores
from omoide.methods.resources import Resources
from omoide.methods.tokens.interpolation import check_knn_options, interpolate, knn_shares
from omoide.models.model import torch_threads
from omoide.search.datastore import Datastore, KeyMatrix, nearest
from omoide.text.words import canonical

DEFAULT_K = 16
DEFAULT_WEIGHT = 0.5
DEFAULT_TAU = 0.2  # times the store's typical distance: no absolute τ suits two models
_QUERIES = 256  # searched at once


@dataclass(frozen=True)
class KnnMT:
    """What is left as None comes from `omoide tune`, or else from the memory's own distances."""

    k: int | None = None
    tau: float | None = None
    weight: float | None = None  # λ

    def __post_init__(self) -> None:
        check_knn_options(self.k, self.tau, self.weight)

    def mixer(self, resources: Resources) -> "KnnMixer":
        return KnnMixer(self, resources)

    def remember(self, resources: Resources) -> None:
        """Keep these options beside the keys that they were tuned for."""
        resources.memories[0].derived.save_json(_settings_name(resources), asdict(self))

    @classmethod
    def remembered(cls, resources: Resources) -> "KnnMT":
        saved = (each.derived.load_json(_settings_name(resources)) for each in resources.memories)
        return cls(**next(filter(None, saved), {}))


def _settings_name(resources: Resources) -> str:
    return f"{resources.model.fingerprint}/knn-mt.json"


@dataclass(frozen=True)
class WholeStore:
    table: Datastore
    tokens: Tensor  # the table's, on the device
    parts: Sequence[KeyMatrix]
    threads: int

    def search(self, states: Tensor, k: int) -> Neighbours:
        """The nearest keys of `states` [rows, n, dimensions]."""
        with torch_threads(self.threads):  # This product is as large as the model's step.
            found = [nearest(part, self.parts, k) for part in states.flatten(0, 1).split(_QUERIES)]
        distances, keys = (
            torch.cat(each).view(*states.shape[:2], k) for each in zip(*found, strict=True)
        )
        return Neighbours(keys, self.tokens[keys], distances)

    @cached_property
    def typical_distance(self) -> float:
        """The median distance of a sample of the keys to their 16 nearest others."""
        stride = max(1, len(self.table.tokens) // _QUERIES)
        sample = torch.cat([part.states[::stride] for part in self.parts]).float()
        distances = self.search(sample[None], DEFAULT_K + 1).distances[..., 1:]
        distances = distances[distances.isfinite() & (distances > 0)]
        return float(distances.median()) if len(distances) else 1.0


class KnnMixer:
    def __init__(self, options: KnnMT, resources: Resources) -> None:
        self.options = options
        self._resources = resources
        self._threads = torch.get_num_threads()
        self._lock = threading.Lock()
        self._loaded: tuple[object, WholeStore | None] = None, None

    def start(self, queries: Sequence[Query]) -> "KnnMixing | None":
        store = self.store()
        if store is None:
            return None
        given = {name: value for name, value in asdict(self.options).items() if value is not None}
        options = replace(KnnMT.remembered(self._resources), **given)
        return KnnMixing(
            store,
            options.k or DEFAULT_K,
            options.tau or DEFAULT_TAU * store.typical_distance,
            DEFAULT_WEIGHT if options.weight is None else options.weight,
        )

    def prepare(self) -> int:
        return self._resources.make_keys(is_short=False)

    def store(self) -> WholeStore | None:
        with self._lock:
            revisions = [memory.revision() for memory in self._resources.memories]
            if self._loaded[0] != revisions:
                self._loaded = None, None  # Free the old keys first.
                self._loaded = revisions, self._load()
            return self._loaded[1]

    def _load(self) -> WholeStore | None:
        device = self._resources.model.engine.device
        entries: list[Entry] = []
        tokens, parts = [], []
        for memory, store in zip(
            self._resources.memories, self._resources.stores(is_short=False), strict=True
        ):
            outranked = {canonical(entry.source) for entry in entries}
            with self._resources.progress("Loading keys", len(memory)) as advance:
                for chunk in store.chunks():
                    wanted = [entry for entry in chunk if canonical(entry.source) not in outranked]
                    keys = store.get(wanted)
                    entries += wanted
                    tokens += [each.tokens.copy() for each in keys]
                    if states := [each.rows["vector"] for each in keys if len(each)]:
                        parts.append(KeyMatrix(states, device, compact=True))
                    advance(len(chunk))
        if not parts:
            return None
        table = Datastore.of(entries, [len(each) for each in tokens], np.concatenate(tokens))
        return WholeStore(table, torch.from_numpy(table.tokens).to(device), parts, self._threads)


@dataclass(frozen=True)
class KnnMixing:
    store: WholeStore
    k: int
    tau: float
    weight: float

    def step(self, prediction: Prediction, output: Tensor) -> Scores:
        neighbours = self.store.search(prediction.states, self.k)
        trust = torch.full_like(prediction.log_probs[..., :1], self.weight)
        shares = knn_shares(neighbours.distances, self.tau)
        return interpolate(prediction.log_probs, neighbours, shares, trust)

    def read(self, states: Tensor) -> None:
        """Earlier states are of no use."""

    def reorder(self, parents: Sequence[int], width: int) -> None:
        """Every row searches the same keys."""

    def rewind(self, positions: int) -> None:
        """No step depends on an earlier one."""

    def entry(self, key: int) -> Entry:
        return self.store.table.entry(key)

    def continuation(self, key: int, length: int) -> list[int]:
        return self.store.table.continuation(key, length)
