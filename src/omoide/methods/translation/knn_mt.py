"""`knn-mt`: Khandelwal, Fan, Jurafsky, Zettlemoyer and Lewis (2021),
"Nearest Neighbor Machine Translation".

    p_kNN(y) ∝ Σᵢ 1[vᵢ = y] · exp(−‖q − keyᵢ‖² / τ), over the k nearest keys of the whole memory
    p(y)     = λ · p_kNN(y) + (1 − λ) · p_model(y)

The paper searches a quantised Faiss index. This search is exact.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import torch
from torch import Tensor

from omoide.core.errors import InputError
from omoide.core.seams import Prediction, Query, Scores
from omoide.methods.mixing.interpolation import (
    check_knn_options,
    interpolate,
    knn_shares,
    trust_by_distance,
)
from omoide.methods.mixing.table import TableMixing
from omoide.methods.options import given_options
from omoide.methods.resources import Resources
from omoide.methods.translation.shared.full_datastore import WholeStore, whole_store
from omoide.models.model import Model
from omoide.search.datastore.keys import forcing_batches, tokenise_pair

DEFAULT_K = 16
DEFAULT_WEIGHT = 0.5
DEFAULT_TAU = 0.2  # times the store's typical distance: no absolute τ suits two models
KS = (4, 8, 16, 32, 64)
TAUS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)  # times the store's typical distance
WEIGHTS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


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


class KnnMixer:
    """With a `reach`, λ rises to 1 as the nearest key comes within that part of the spread."""

    def __init__(self, options: KnnMT, resources: Resources, reach: float = 0.0) -> None:
        self.options = options
        self._resources, self._reach = resources, reach
        self.store = whole_store(resources)

    def start(self, queries: Sequence[Query]) -> "KnnMixing | None":
        store = self.store()
        if store is None:
            return None
        options = replace(KnnMT.remembered(self._resources), **given_options(self.options))
        return KnnMixing(
            store,
            len(queries),
            options.k or DEFAULT_K,
            options.tau or DEFAULT_TAU * store.typical_distance,
            DEFAULT_WEIGHT if options.weight is None else options.weight,
            self._reach and self._reach * store.spread,
        )

    def prepare(self) -> int:
        return self._resources.make_keys(is_short=False)


class KnnMixing(TableMixing):
    def __init__(
        self, store: WholeStore, inputs: int, k: int, tau: float, weight: float, reach: float
    ) -> None:
        super().__init__(store.table, inputs)
        self._store, self._k, self._tau, self._weight = store, k, tau, weight
        self._reach = reach

    def step(self, prediction: Prediction, output: Tensor) -> Scores:
        neighbours = self._store.search(prediction.states, self._k)
        trust = torch.full_like(prediction.log_probs[..., :1], self._weight)
        if self._reach:
            trust = trust.maximum(trust_by_distance(neighbours.distances, self._reach))
        shares = knn_shares(neighbours.distances, self._tau)
        return interpolate(prediction.log_probs, neighbours, shares, trust)


def promising_options(
    model: Model, store: WholeStore, texts: Sequence[tuple[str, str]], count: int
) -> list[KnnMT]:
    """The options that would choose most reference tokens: the best for each of `count` λs.

    Teacher forcing judges k and τ well. It misjudges λ, which also decides how errors compound.
    """
    pairs = [tokenise_pair(model, *pair) for pair in texts]
    observed = []
    with model.running():
        for batch in forcing_batches(model, pairs):
            sources, targets = zip(*(pairs[place] for place in batch), strict=True)
            prediction = model.force(sources, targets)
            for row, target in enumerate(targets):
                found = store.search(prediction.states[row : row + 1, : len(target)], max(KS))
                probs = prediction.log_probs[row, : len(target)].exp()
                # Only a neighbour's token or the model's favourite can come first.
                rivals = torch.cat([found.tokens[0], probs.argmax(1, keepdim=True)], 1)
                right = rivals == rivals.new_tensor(target)[:, None]
                observed.append(
                    (found.distances[0], rivals, probs.gather(1, model.readable(rivals)), right)
                )
    if not observed:
        raise InputError("Every development pair is too long to tune on; give shorter ones.")
    distances, rivals, probs, right = (torch.cat(column) for column in zip(*observed, strict=True))

    hits: dict[KnnMT, int] = {}
    for k in KS:
        votes = (rivals[:, :, None] == rivals[:, None, :k]).float()  # [tokens, rivals, k]
        for tau in (float(f"{multiple * store.typical_distance:.3g}") for multiple in TAUS):
            from_memory = (votes @ knn_shares(distances[:, :k], tau)[..., None])[..., 0]
            for weight in WEIGHTS:
                winners = torch.lerp(probs, from_memory, weight).argmax(1, keepdim=True)
                hits[KnnMT(k, tau, weight)] = int(right.gather(1, winners).sum())
    best_by_weight: dict[float | None, KnnMT] = {}
    for options in sorted(hits, key=lambda options: -hits[options]):
        best_by_weight.setdefault(options.weight, options)
    return list(best_by_weight.values())[:count]
