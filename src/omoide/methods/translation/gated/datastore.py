"""What the gate is told about each neighbour.

No feature has the scale of a model's states: distances count as fractions of the query's mean
distance to all of its keys, and the rest are probabilities, counts and comparisons of tokens.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding

from omoide.core.entries import Hit
from omoide.core.seams import Neighbours, Prediction
from omoide.methods.translation.gated.coverage import Anchors, coverage
from omoide.methods.translation.gated.key_features import FLOOR, Examples, facts_of
from omoide.models.cuda.graph import rounded
from omoide.models.model import Model
from omoide.models.tensors import best_columns, padded, side_by_side
from omoide.search.datastore.batch_search import own_keys
from omoide.search.datastore.key_rows import Keys, shortened
from omoide.search.datastore.table import Datastore

NEIGHBOURS = 16
CONTEXT = 6  # tokens before a neighbour that are compared with the output's last
FEATURES = 59
BEFORE_START = -1
_NO_TOKEN = -2


class Found(NamedTuple):
    """A step's neighbours, with all that is on record of them. Each has a row for each path."""

    distances: Tensor  # [rows, n, k]
    typical: Tensor  # [rows, n, 1], the mean distance to all keys
    places: Tensor  # [rows, n, k]
    facts: Tensor  # [rows, n, k, facts]
    marks: Tensor  # [rows, n, k, 5 + CONTEXT], as `_marks` lists them
    sources: Tensor  # [rows, length], the input's tokens
    written: Tensor  # [rows, length], the anchors of the output's tokens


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
        own = {number: Keys.joined(each.keys) for number, each in enumerate(inputs) if each.keys}
        keys, hits = Keys.joined([*own.values()]), [hit for each in inputs for hit in each.hits]
        lengths = [len(its) for each in inputs for its in each.keys]
        self.store = Datastore.of([hit.entry for hit in hits], lengths, keys.tokens)
        self._is_short = keys.is_short
        sizes = [len(own.get(number, ())) for number in range(len(inputs))]
        firsts = np.cumsum([0, *sizes[:-1]])
        self._keys = own_keys(np.split(keys.states, firsts[1:]), device)
        self._firsts = torch.tensor(firsts, device=device)
        blank = [_NO_TOKEN] * rounded(max(1, *(len(each.source) for each in inputs)), device)
        self._sources = padded([*(each.source for each in inputs), blank], _NO_TOKEN, device)
        known = (facts_of(inputs[number], its, model.card.end) for number, its in own.items())
        facts, anchors = map(np.concatenate, zip(*known, strict=True))
        self._facts = torch.from_numpy(facts).to(device)
        self._marks = torch.from_numpy(_marks(model, hits, keys, anchors, self.store)).to(device)
        self._anchors = Anchors(_anchorings(inputs, sizes, self.store, facts, anchors), device)
        self._by_row: tuple[object, Tensor, Tensor, Tensor] | None = None

    def observe(self, prediction: Prediction, output: Tensor, inputs: Sequence[int]) -> Observation:
        found = self.find(prediction.states, output, inputs)
        return Describer(self._model).describe(prediction.log_probs, output, found)

    def find(self, states: Tensor, output: Tensor, inputs: Sequence[int]) -> Found:
        """The rows divide evenly among `inputs`."""
        states = shortened(states) if self._is_short else states
        queries = states.reshape(len(inputs), -1, states.shape[-1])
        nearest, places, mean = (
            each.view(*states.shape[:2], -1)
            for each in self._keys.nearest(queries, inputs, NEIGHBOURS)
        )
        if self._by_row is None or self._by_row[0] != (len(states), *inputs):
            numbers = torch.tensor(
                np.repeat(inputs, len(states) // len(inputs)), device=mean.device
            )
            firsts = self._firsts[numbers, None, None]
            self._by_row = (len(states), *inputs), numbers, firsts, self._sources[numbers]
        _, numbers, firsts, sources = self._by_row
        norms = states.square().sum(-1, keepdim=True)
        places = (places + firsts).where(nearest < torch.inf, 0)
        return Found(
            (nearest + norms).clamp(min=0),
            (mean + norms).clamp(min=1e-6),
            places,
            embedding(places, self._facts),
            embedding(places, self._marks),
            sources,
            self._anchors.of(output, numbers),
        )


def _marks(
    model: Model, hits: Sequence[Hit], keys: Keys, anchors: np.ndarray, store: Datastore
) -> np.ndarray:
    """For each key: its token; the model's favourite there; whether it is a numeral; its memory's
    rank; its anchor; and the tokens before it, latest first."""
    tokens, tokenizer = store.tokens, model.tokenizer
    # A stand-in's number tells its role, which the entry knows better than the model.
    in_stand_in = np.roll(np.isin(tokens, tokenizer.percent_signs), 1)
    is_numeral = np.isin(tokens, tokenizer.numerals) & ~in_stand_in
    ranks = np.array([hit.rank for hit in hits])[store.owners]
    earlier = np.arange(len(tokens))[:, None] - np.arange(1, CONTEXT + 1)
    inside = earlier >= store.starts[store.owners, None]
    contexts = np.where(inside, tokens[earlier.clip(0)], BEFORE_START)
    return np.column_stack([tokens, keys.rows["favourite"], is_numeral, ranks, anchors, contexts])


def _anchorings(
    inputs: Sequence[Examples],
    sizes: Sequence[int],
    store: Datastore,
    facts: np.ndarray,
    anchors: np.ndarray,
) -> np.ndarray:
    """Inputs, tokens and their anchors: the surest links of the closest entries, then copies."""
    order = np.argsort(-(facts[:, 0] + facts[:, 3]), kind="stable")
    owners = np.repeat(np.arange(len(inputs)), sizes)
    linked = np.stack([owners, store.tokens, anchors])[:, order[anchors[order] >= 0]]
    copies = [(n, t, place) for n, each in enumerate(inputs) for place, t in enumerate(each.source)]
    return np.concatenate([linked, np.array(copies, np.int64).reshape(-1, 3).T], axis=1)


class Describer:
    """The features of a step. No shape depends on a value, and nothing is read from the device."""

    def __init__(self, model: Model) -> None:
        self._readable = model.readable
        numerals = model.tokenizer.numerals or [model.card.end]
        self._numerals = torch.tensor(numerals, device=model.engine.device)

    def describe(self, log_probs: Tensor, output: Tensor, found: Found) -> Observation:
        facts, present = found.facts, found.distances < torch.inf
        tokens, favourites, is_numeral, ranks, anchors = found.marks[..., :5].unbind(-1)
        # An entry says where a number stands, and the model says which.
        likeliest = self._numerals[best_columns(log_probs.index_select(-1, self._numerals))]
        tokens = likeliest[..., None].where(is_numeral > 0, tokens)
        relative = (found.distances / found.typical).clamp(max=2)
        features = [
            facts,
            _closeness(relative, tokens, facts[..., 0], present),
            _model_views(log_probs, self._readable(tokens), favourites, facts[..., 1]),
            _fit_with_output(output, tokens, found.marks[..., 5:], found.sources, facts[..., 2]),
            coverage(found.written, anchors, found.sources),
        ]
        neighbours = Neighbours(found.places, tokens, found.distances)
        return Observation(neighbours, torch.cat(features, dim=-1), present, ranks)


def _model_views(log_probs: Tensor, tokens: Tensor, favourite_then: Tensor, then: Tensor) -> Tensor:
    """What the model thinks here, beside what it thought at the neighbour's place.

    A token that it doubted there as well is the team's own choice of words. One that it
    expected there and doubts here translates something that this input does not have.
    """
    favourite = best_columns(log_probs)[..., None]
    columns = torch.cat([favourite, tokens, favourite_then], dim=-1)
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
        tokens == favourite,
        favourite_then == favourite,
        favourite_then == tokens,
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
    output: Tensor, tokens: Tensor, contexts: Tensor, sources: Tensor, progress_then: Tensor
) -> Tensor:
    """Whether a neighbour continues the output so far, repeats it, or is due by now."""
    length, n = output.shape[1], tokens.shape[1]
    ends = torch.arange(length - n + 1, length + 1, device=output.device)  # at each position
    extended = torch.nn.functional.pad(output, (CONTEXT, 0), value=BEFORE_START)
    recent = extended.unfold(1, CONTEXT, 1)[:, -n:].flip(-1)  # [rows, n, CONTEXT], latest first
    continues = (contexts == recent[:, :, None]).cumprod(-1)

    written = torch.arange(length, device=output.device) < ends[:, None]  # [n, length]
    before = (tokens[..., None] == output[:, None, None]) & written[:, None]
    after_the_same = extended[:, None, CONTEXT - 1 : -1] == recent[..., :1]  # [rows, n, length]
    uses = before.sum(-1)
    lengths = ends - (output < 0).sum(1, keepdim=True)  # without the padding on the left
    progress = lengths[..., None] / ((sources >= 0).sum(-1)[:, None, None] + 3)
    return side_by_side(
        *continues[..., :3].unbind(-1),
        continues.sum(-1) / CONTEXT,
        uses.clamp(max=3) / 2,
        ((tokens[..., None] == sources[:, None, None]).sum(-1) - uses).clamp(-1, 1),
        (before & after_the_same[:, :, None]).any(-1),
        progress.clamp(max=3),
        (progress - progress_then).abs().clamp(max=2),
    )
