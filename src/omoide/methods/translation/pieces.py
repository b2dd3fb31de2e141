"""`pieces`: Zhang, Utiyama, Sumita, Neubig and Nakamura (2018), "Guiding Neural Machine
Translation with Retrieved Translation Pieces".

A piece is an n-gram of a retrieved target, n ≤ 4, that translates no word which the input lacks.
Its weight s is the best fuzzy score of an entry that has it, and

    score(y_t) = log p(y_t) + λ · Σₙ s(y_{t−n+1} … y_t)

The scores are not normalised. Links come from the model's attention, not from an aligner.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from omoide.core.seams import CHARACTERS, Neighbours, Prediction, Query, Scores
from omoide.methods.mixing.table import TableMixing
from omoide.methods.options import at_least
from omoide.methods.resources import Resources
from omoide.methods.translation.shared.related_tokens import (
    AlignedPair,
    common_subsequence,
    words_of,
)
from omoide.models.model import Model
from omoide.models.tensors import padded
from omoide.search.datastore.key_rows import PairKeys
from omoide.search.datastore.table import Datastore

LONGEST = 4  # tokens of a piece

Piece = tuple[int, ...]


@dataclass(frozen=True)
class Pieces:
    weight: float = 4.0  # λ; the 1 that suits a model of the domain is too little for a general one
    entries: int = 100  # M

    def __post_init__(self) -> None:
        at_least(0, weight=self.weight)
        at_least(1, entries=self.entries)

    def mixer(self, resources: Resources) -> "PiecesMixer":
        return PiecesMixer(self, resources)


def pieces_of(pair: AlignedPair, matched: Collection[int]) -> Iterator[tuple[Piece, int]]:
    """The translation pieces of a pair, each with the index of its last token."""
    run = 0
    for place, is_usable in enumerate(pair.within(matched)):
        run = run + 1 if is_usable else 0
        for length in range(1, min(run, LONGEST) + 1):
            yield tuple(pair.target[place + 1 - length : place + 1]), place


class Rewards:
    """The translation pieces of one input, indexed by all their tokens but the last."""

    def __init__(self) -> None:
        self.columns: dict[int, int] = {}  # of each token that ends a piece
        self._after: dict[Piece, dict[int, tuple[float, int]]] = {}

    def add(self, piece: Piece, weight: float, key: int) -> None:
        """Add a piece, where `key` is the datastore's row of its last token."""
        column = self.columns.setdefault(piece[-1], len(self.columns))
        known = self._after.setdefault(piece[:-1], {})
        if weight > known.get(column, (0,))[0]:
            known[column] = weight, key

    def following(self, written: Sequence[int], totals: np.ndarray, keys: np.ndarray) -> None:
        """Add up Σ s in each token's column, and note the key of its longest piece."""
        for length in range(min(len(written), LONGEST - 1) + 1):
            if known := self._after.get(tuple(written[len(written) - length :])):
                columns, (weights, its_keys) = list(known), zip(*known.values(), strict=True)
                totals[columns] += weights
                keys[columns] = its_keys


@dataclass(frozen=True)
class PiecesMixer:
    options: Pieces
    resources: Resources

    def start(self, queries: Sequence[Query]) -> "PiecesMixing | None":
        model, retrieve = self.resources.model, self.resources.retriever.retrieve
        found = [retrieve(query.text)[: self.options.entries] for query in queries]
        keys = self.resources.keys_of([hit.entry for hits in found for hit in hits], is_short=True)
        if not (keys := {entry: its for entry, its in keys.items() if its}):
            return None
        tokens = PairKeys.joined(list(keys.values())).tokens
        table = Datastore.of(list(keys), [*map(len, keys.values())], tokens)
        pairs = {entry: AlignedPair.of(model, its) for entry, its in keys.items()}
        starts = dict(zip(keys, table.starts.tolist(), strict=False))
        rewards = [Rewards() for _ in queries]
        for query, hits, its in zip(queries, found, rewards, strict=True):
            words, _ = words_of(model, query.tokens)
            for hit in hits:
                if pair := pairs.get(hit.entry):
                    for piece, place in pieces_of(pair, common_subsequence(words, pair.source)):
                        its.add(piece, hit.score, starts[hit.entry] + place)
        return PiecesMixing(model, table, rewards, self.options.weight)

    def prepare(self) -> int:
        return self.resources.make_keys(is_short=True)


class PiecesMixing(TableMixing):
    """Rewards tokens that end a piece, and reports each as a neighbour, weighted by its gain."""

    def __init__(self, model: Model, table: Datastore, rewards: list[Rewards], weight: float):
        super().__init__(table, len(rewards))
        self._model, self._rewards, self._weight = model, rewards, weight
        self._tokens = padded([[*each.columns, 0] for each in rewards], 0, model.engine.device)

    def step(self, prediction: Prediction, output: Tensor) -> Scores:
        log_probs, rows = prediction.log_probs, self.rows
        (_, n, vocabulary), k = log_probs.shape, self._tokens.shape[1]
        sums, places = np.zeros((len(rows), n, k), np.float32), np.zeros((len(rows), n, k), int)
        for row, written in enumerate(output[:, -(n + LONGEST) :].tolist()):
            rewards = self._rewards[rows[row]]
            for position in range(n):
                so_far = written[: len(written) - (n - 1 - position)]
                rewards.following(so_far, sums[row, position], places[row, position])
        totals, keys = (torch.from_numpy(each).to(log_probs.device) for each in (sums, places))
        tokens, bonus = self._tokens[rows, None].expand(-1, n, -1), self._weight * totals

        # A character beyond the vocabulary has a column of its own, and the unknown token's score.
        plain, is_beyond = log_probs.gather(-1, self._model.readable(tokens)), tokens >= CHARACTERS
        scores = torch.cat([log_probs, plain.where(is_beyond & (bonus > 0), -torch.inf)], -1)
        spare = vocabulary + torch.arange(k, device=tokens.device)
        scores.scatter_add_(-1, spare.where(is_beyond, tokens), bonus)
        gains = (plain + bonus).exp() - plain.exp()
        return Scores(scores, Neighbours(keys, tokens, 1 / totals), gains, spare_columns=k)
