"""What the gate is told about each neighbour.

No feature has the scale of a model's states: distances count as fractions of the query's mean
distance to all of its keys, and the rest are probabilities, counts and comparisons of tokens.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from omoide.core.seams import Neighbours, Prediction
from omoide.methods.tokens.gated.facts import FLOOR, Examples, facts_of
from omoide.models.model import Model
from omoide.models.tensors import best_columns, padded, side_by_side
from omoide.search.datastore import Datastore, KeyMatrix

NEIGHBOURS = 16
CONTEXT = 6  # tokens before a neighbour that are compared with the output's last
FEATURES = 47
_BEFORE_START = -1


@dataclass(frozen=True)
class Observation:
    neighbours: Neighbours
    features: Tensor  # [rows, n, k, FEATURES]
    present: Tensor  # [rows, n, k], false where the keys ran out
    ranks: Tensor  # [rows, n, k], of each neighbour's memory


class Evidence:
    """The chosen entries of a batch. Each input searches only its own."""

    def __init__(self, model: Model, inputs: Sequence[Examples]) -> None:
        self._model = model
        device = model.engine.device
        hits = [hit for each in inputs for hit in each.hits]
        keys = [keys for each in inputs for keys in each.keys]
        self.store = Datastore.of([hit.entry for hit in hits], [k.tokens for k in keys], device)
        self._matrices = [
            KeyMatrix([k.states for k in each.keys], device) if each.keys else None
            for each in inputs
        ]
        sizes = [len(matrix or ()) for matrix in self._matrices]
        self._firsts = torch.tensor(np.cumsum([0, *sizes[:-1]]), device=device)
        self._sources = padded([each.source or [-2] for each in inputs], -2, device)
        self._ranks = torch.tensor([hit.rank for hit in hits], device=device)[self.store.owners]
        self._numerals = torch.tensor(model.tokenizer.numerals, dtype=torch.int64, device=device)
        # A stand-in's number tells its role, which the entry knows better than the model.
        in_stand_in = torch.isin(
            self.store.tokens, self._numerals.new_tensor(model.tokenizer.percent_signs)
        ).roll(1)
        self._is_numeral = torch.isin(self.store.tokens, self._numerals) & ~in_stand_in
        self._favourites = _tensor([k.favourites for k in keys], device).long()
        self._facts = _tensor(
            [facts_of(each, model.card.end) for each in inputs if each.keys], device
        )

        rows = torch.arange(len(self.store.tokens), device=device)[:, None]
        earlier = rows - torch.arange(1, CONTEXT + 1, device=device)
        inside = earlier >= self.store.starts[self.store.owners][:, None]
        self._contexts = self.store.tokens[earlier.clamp(min=0)].where(inside, _BEFORE_START)

    def observe(self, prediction: Prediction, output: Tensor, inputs: Sequence[int]) -> Observation:
        """Search, and describe the neighbours. The rows divide evenly among `inputs`."""
        rows, n, _ = prediction.states.shape
        numbers = torch.tensor(inputs, device=output.device).repeat_interleave(rows // len(inputs))
        distances, places, typical = self._search(prediction.states, inputs)
        present = distances.isfinite()
        places = (places + self._firsts[numbers, None, None]).where(present, 0)
        tokens = self._with_models_numerals(prediction.log_probs, places)
        facts = self._facts[places]
        features = torch.cat(
            [
                facts,
                _closeness((distances / typical).clamp(max=2), tokens, facts[..., 0], present),
                self._model_views(prediction.log_probs, tokens, places, facts[..., 1]),
                _fit_with_output(
                    output, n, tokens, self._contexts[places], self._sources[numbers], facts[..., 2]
                ),
            ],
            dim=-1,
        )
        return Observation(
            Neighbours(places, tokens, distances), features, present, self._ranks[places]
        )

    def _with_models_numerals(self, log_probs: Tensor, places: Tensor) -> Tensor:
        """The neighbours' tokens. An entry says where a number stands, and the model says which."""
        tokens, is_numeral = self.store.tokens[places], self._is_numeral[places]
        if not is_numeral.any():
            return tokens
        likeliest = self._numerals[best_columns(log_probs.index_select(-1, self._numerals))]
        return likeliest[..., None].where(is_numeral, tokens)

    def _search(self, states: Tensor, inputs: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
        """The nearest keys' distances and places, and the mean distance to all keys."""
        queries = states.reshape(len(inputs), -1, states.shape[-1])
        nearest = queries.new_full((*queries.shape[:2], NEIGHBOURS), torch.inf)
        places = torch.zeros_like(nearest, dtype=torch.int64)
        mean = queries.new_zeros(*queries.shape[:2], 1)
        for group, number in enumerate(inputs):
            if matrix := self._matrices[number]:
                k = min(NEIGHBOURS, len(matrix))
                distances = matrix.distances(queries[group])
                nearest[group, :, :k], places[group, :, :k] = distances.topk(k, largest=False)
                mean[group] = distances.mean(1, keepdim=True)
        norms = queries.square().sum(-1, keepdim=True)
        shape = *states.shape[:2], -1
        return (
            (nearest + norms).clamp(min=0).view(shape),
            places.view(shape),
            (mean + norms).clamp(min=1e-6).view(shape),
        )

    def _model_views(
        self, log_probs: Tensor, tokens: Tensor, places: Tensor, then: Tensor
    ) -> Tensor:
        """What the model thinks here, beside what it thought at the neighbour's place.

        A token that it doubted there as well is the team's own choice of words. One that it
        expected there and doubts here translates something that this input does not have.
        """
        favourite = best_columns(log_probs)[..., None]
        favourite_then = self._favourites[places]
        readable = self._model.readable(tokens)
        columns = torch.cat([favourite, readable, favourite_then], dim=-1)
        sizes = [1, NEIGHBOURS, NEIGHBOURS]
        best, now, rival = (log_probs.gather(-1, columns).clamp(min=FLOOR) / 5).split(sizes, -1)
        return side_by_side(
            now,
            (5 * now).exp(),
            best,
            (5 * best).exp(),
            rival,
            now - then,
            (now - then).abs(),
            readable == favourite,
            favourite_then == favourite,
            favourite_then == readable,
        )


def _closeness(relative: Tensor, tokens: Tensor, fuzzy: Tensor, present: Tensor) -> Tensor:
    logs = (relative + 0.003).log() / 2
    alike = ((tokens[..., :, None] == tokens[..., None, :]) & present[..., None, :]).float()
    return side_by_side(
        relative,
        logs,
        logs[..., :1],
        logs - logs[..., :1],
        alike.mean(-1),
        (alike * (-6 * logs).softmax(-1)[..., None, :]).sum(-1),
        (fuzzy * present).amax(-1, keepdim=True),
    )


def _fit_with_output(
    output: Tensor, n: int, tokens: Tensor, contexts: Tensor, sources: Tensor, progress_then: Tensor
) -> Tensor:
    """Whether a neighbour continues the output so far, repeats it, or is due by now."""
    length = output.shape[1]
    lengths = torch.arange(length - n + 1, length + 1, device=output.device)  # at each position
    extended = torch.nn.functional.pad(output, (CONTEXT, 0), value=_BEFORE_START)
    recent = extended.unfold(1, CONTEXT, 1)[:, -n:].flip(-1)  # [rows, n, CONTEXT], latest first
    continues = (contexts == recent[:, :, None]).cumprod(-1)

    written = torch.arange(length, device=output.device) < lengths[:, None]  # [n, length]
    before = (tokens[..., None] == output[:, None, None]) & written[:, None]
    after_the_same = extended[:, None, CONTEXT - 1 : -1] == recent[..., :1]  # [rows, n, length]
    uses = before.sum(-1)
    progress = lengths[:, None] / ((sources >= 0).sum(-1)[:, None, None] + 3)
    return side_by_side(
        *continues[..., :3].unbind(-1),
        continues.sum(-1) / CONTEXT,
        uses.clamp(max=3) / 2,
        ((tokens[..., None] == sources[:, None, None]).sum(-1) - uses).clamp(-1, 1),
        (before & after_the_same[:, :, None]).any(-1),
        progress.clamp(max=3),
        (progress - progress_then).abs().clamp(max=2),
    )


def _tensor(parts: Sequence[np.ndarray], device: torch.device) -> Tensor:
    return torch.from_numpy(np.concatenate(parts)).to(device)
