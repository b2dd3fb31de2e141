"""A short list of options for `knn-mt`, from one teacher-forced search of development pairs."""

from collections.abc import Sequence

import torch

from omoide.core.errors import InputError
from omoide.methods.mixing.interpolation import knn_shares
from omoide.methods.translation.knn_mt import KnnMT
from omoide.methods.translation.shared.full_datastore import WholeStore
from omoide.models.model import Model
from omoide.search.datastore.keys import forcing_batches, tokenise_pair

KS = (4, 8, 16, 32, 64)
TAUS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)  # times the store's typical distance
WEIGHTS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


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
