"""What the gate is told about each candidate: the memory's nearest keys, then the text's own.

No feature has the scale of a model's states: distances count as fractions of the query's mean
distance to the memory's keys.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from omoide.core.seams import Neighbours, Prediction
from omoide.methods.tokens.history import Past
from omoide.models.tensors import best_columns, side_by_side
from omoide.search.passage_store import PassageStore

FROM_MEMORY = 96
FROM_TEXT = 32
CONTEXT = 8  # tokens before a candidate that are compared with the output's last
FEATURES = 27
IS_FROM_TEXT, EXCESS = 0, 1  # the features that are read by their places
_FAR = 2.0  # mean distances


@dataclass(frozen=True)
class Observation:
    neighbours: Neighbours  # the memory's
    tokens: Tensor  # [rows, n, candidates]
    features: Tensor  # [rows, n, candidates, FEATURES]
    present: Tensor  # [rows, n, candidates], false where the keys ran out


def observe(
    store: PassageStore, past: Past, prediction: Prediction, output: Tensor, end: int
) -> Observation:
    states, n = prediction.states, prediction.states.shape[1]
    found = store.search(states, FROM_MEMORY)
    own_distances, places = _nearest_in_text(states, past)
    distances = torch.cat([found.distances, own_distances], -1)
    present = distances.isfinite()
    relative = (distances / store.mean_distances(states)).clamp(max=_FAR)

    # An entry's first key follows the end token of the one before, and so does the output's.
    written = pad(output.where(output >= 0, end), (CONTEXT, 1), value=end)
    stretches = written.unfold(1, CONTEXT + 1, 1).flip(-1)  # at each place: its token, then back
    rows = torch.arange(len(output), device=output.device)[:, None, None]
    own, back = stretches[rows, places], torch.arange(CONTEXT + 1, device=output.device)
    candidates = torch.cat(
        [store.tokens[(found.keys[..., None] - back) % len(store.tokens)], own], 2
    )
    tokens = candidates[..., 0]
    matches = (candidates[..., 1:] == stretches[:, -n:, None, 1:]).cumprod(-1).float()

    is_from_text = torch.arange(tokens.shape[-1], device=output.device) >= FROM_MEMORY
    nearest = relative[..., :1], relative[..., FROM_MEMORY : FROM_MEMORY + 1]
    excess = relative - torch.where(is_from_text, nearest[1], nearest[0])
    now = torch.arange(output.shape[1] - n + 1, output.shape[1] + 1, device=output.device)
    ages = pad((now[:, None] - places).clamp(min=0), (FROM_MEMORY, 0))
    features = side_by_side(
        is_from_text,
        (5 * excess).clamp(max=3),
        2 * relative,
        *((each + 0.003).log() / 2 for each in (relative, *nearest)),
        *matches[..., :4].unbind(-1),
        matches.mean(-1),
        *_votes(tokens, relative, matches.sum(-1), present, is_from_text),
        *_models_views(prediction.log_probs, tokens),
        ages.log1p() / 5,
        past.visible.sum(-1, keepdim=True).log1p() / 5,
        tokens == end,
    )
    return Observation(found, tokens, features, present)


def _nearest_in_text(states: Tensor, past: Past) -> tuple[Tensor, Tensor]:
    """Squared distances, and places in the output."""
    norms = states.square().sum(-1, keepdim=True) + past.states.square().sum(-1)[:, None]
    distances = torch.baddbmm(norms, states, past.states.mT, alpha=-2).clamp(min=0)
    distances = pad(distances.where(past.visible, torch.inf), (0, FROM_TEXT), value=torch.inf)
    distances, places = distances.topk(FROM_TEXT, largest=False)
    return distances, (places + past.first).where(distances.isfinite(), 0)


def _votes(
    tokens: Tensor, relative: Tensor, matched: Tensor, present: Tensor, is_from_text: Tensor
) -> list[Tensor]:
    """The share of its token in the memory and in the text, in several ways of weighing."""
    ways = torch.stack([-10 * relative, -35 * relative, matched - 20 * relative], -2)
    groups = torch.stack([present & ~is_from_text, present & is_from_text], -2)
    weights = ways[..., None, :, :].where(groups[..., None, :], -torch.inf).softmax(-1)
    alike = (tokens[..., :, None] == tokens[..., None, :]).float()
    votes = (weights.nan_to_num(0.0).flatten(-3, -2) @ alike).unbind(-2)
    return [*votes, *((votes[way] + 0.002).log() / 3 for way in (0, 1, 4))]


def _models_views(log_probs: Tensor, tokens: Tensor) -> list[Tensor]:
    favourite = best_columns(log_probs)[..., None]
    own, best = (log_probs.gather(-1, each).clamp(min=-20) for each in (tokens, favourite))
    return [own / 5, own.exp(), best.exp(), tokens == favourite]
