"""Training for `colbert`, `coil` and `citadel`, whose files give their papers and scores s.

    L = −mean_i log( exp s(q_i, p_i⁺) / Σ_j exp s(q_i, p_j) ),   with j as in `dpr`

CITADEL adds the same loss on the texts' max-pooled routing weights, and, as means over texts,

    l1 · Σ retained weights of a passage  +  balance · Σ_key (tokens routed there)·(their softmax)

Unlike in the papers, the projections start fitted to the encoder's states, each question has one
hard negative, and CITADEL's word embeddings are frozen. ColBERT's markers and masks are options, as
are CITADEL's router loss, its balance, and more than one key for a token.
"""

import logging
import random
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from omoide.core.errors import InputError
from omoide.methods.options import at_least
from omoide.methods.retrieval import colbert
from omoide.methods.retrieval.citadel import Citadel
from omoide.methods.retrieval.coil import Coil
from omoide.methods.retrieval.training.shared import projections
from omoide.methods.retrieval.training.shared.corpus import Asked
from omoide.methods.retrieval.training.shared.dev_set import DEPTH
from omoide.methods.retrieval.training.shared.objective import (
    DataSplit,
    ShuffledBatches,
    contrastive_loss,
    refuse_reader,
)
from omoide.methods.trained import Trained
from omoide.methods.training.data import RetrievalData, SearchTrainer
from omoide.models.checkpoints import Checkpoint
from omoide.models.defaults import DEFAULT_ENCODER, DEFAULT_MASKED_LM
from omoide.models.encoders.arrays import Floats
from omoide.models.encoders.encoder import Encoder
from omoide.models.encoders.tokens import KeyedVectors, TokenRecipe, read_projections
from omoide.models.encoders.trainable_tokens import (
    KeyedTensors,
    TrainableTokens,
    late_scores,
    routes,
)
from omoide.search.token_vectors import TokenTable
from omoide.training.objective import DevScore

SAMPLE = 64  # passages, and as many questions, to which the projections are fitted

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class LateTraining(SearchTrainer):
    start: ClassVar[str] = DEFAULT_ENCODER
    batch_size: ClassVar[int] = 8

    hard_negatives: bool = True
    dimensions: int = 32  # of a token's vector; at most the encoder's width

    def __post_init__(self) -> None:
        at_least(1, dimensions=self.dimensions)

    def objective(self, data: RetrievalData) -> "LateObjective":
        return LateObjective(self, data)

    def recipe(self, start: Checkpoint) -> TokenRecipe:
        raise NotImplementedError

    def sizes(self, width: int) -> dict[str, int]:
        """The dimensions of each projection."""
        return {"linear": min(self.dimensions, width)}

    def save(self, recipe: TokenRecipe, folder: Path) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class ColbertTraining(LateTraining):
    """Options left as None are the start's. A plain encoder starts far better without either."""

    dimensions: int = 128
    markers: bool | None = None
    query_tokens: int | None = None  # 32 in the paper

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_range("query_tokens", 0, 512)

    def recipe(self, start: Checkpoint) -> TokenRecipe:
        recipe = colbert.saved_recipe(start) or colbert.PLAIN
        if self.markers is not None:
            like = colbert.PUBLISHED if self.markers else colbert.PLAIN
            recipe = replace(
                recipe, query_marker=like.query_marker, passage_marker=like.passage_marker
            )
        padding = recipe.query_tokens if self.query_tokens is None else self.query_tokens
        return replace(recipe, query_tokens=padding)

    def save(self, recipe: TokenRecipe, folder: Path) -> None:
        colbert.save_recipe(recipe, folder)
        Trained("colbert").save(folder)


@dataclass(frozen=True)
class CoilTraining(LateTraining):
    cls_dimensions: int = 768  # a multiple of `dimensions`; at most the encoder's width

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cls_dimensions < 1 or self.cls_dimensions % self.dimensions:
            raise InputError(
                f"The option cls_dimensions is {self.cls_dimensions}; "
                f"choose a multiple of dimensions, which is {self.dimensions}."
            )

    def recipe(self, start: Checkpoint) -> TokenRecipe:
        return Coil().recipe

    def sizes(self, width: int) -> dict[str, int]:
        own = min(self.dimensions, width)
        return {"linear": own, "whole": min(self.cls_dimensions, width) // own * own}

    def save(self, recipe: TokenRecipe, folder: Path) -> None:
        Trained("coil").save(folder)


@dataclass(frozen=True)
class CitadelTraining(CoilTraining):
    start: ClassVar[str] = DEFAULT_MASKED_LM
    batch_size: ClassVar[int] = 4

    cls_dimensions: int = 128
    query_keys: int = Citadel.query_keys
    passage_keys: int = Citadel.passage_keys
    threshold: float = Citadel.threshold  # for the dev score and for search
    # The weights of the three added losses. In a short run, the first and the last do harm.
    router: float = 0.0  # 1 in the paper
    l1: float = 1e-4
    balance: float = 0.0  # 0.01 in the paper

    def __post_init__(self) -> None:
        super().__post_init__()
        at_least(1, query_keys=self.query_keys, passage_keys=self.passage_keys)
        at_least(0, threshold=self.threshold, router=self.router, l1=self.l1, balance=self.balance)

    @property
    def search(self) -> Citadel:
        keys = {"query_keys": self.query_keys, "passage_keys": self.passage_keys}
        return Citadel(threshold=self.threshold, **keys)

    def recipe(self, start: Checkpoint) -> TokenRecipe:
        return self.search.recipe

    def save(self, recipe: TokenRecipe, folder: Path) -> None:
        Trained("citadel", asdict(self.search)).save(folder)


class Routing(NamedTuple):
    """What CITADEL's added losses need of one text. All but `retained` are [vocabulary]."""

    pooled: Tensor  # each key's largest weight
    retained: Tensor  # the sum of the weights that are kept
    counts: Tensor  # of the tokens whose best key it is
    softmax: Tensor  # summed over the tokens

    @classmethod
    def of(cls, logits: Tensor, count: int) -> "Routing":
        weights, keys = routes(logits, count)
        largest = logits.max(0).values if len(logits) else logits.sum(0)
        counts = keys[:, 0].bincount(minlength=logits.shape[1]).float()
        return cls(largest.relu().log1p(), weights.sum(), counts, logits.softmax(1).sum(0))

    @classmethod
    def stacked(cls, texts: Iterable["Routing"]) -> "Routing":
        return cls(*map(torch.stack, zip(*texts, strict=True)))

    def imbalance(self) -> Tensor:
        return self.counts.mean(0) @ self.softmax.mean(0)


class LateObjective:
    learning_rate = 2e-5

    def __init__(self, options: LateTraining, data: RetrievalData) -> None:
        refuse_reader(options, data)
        split = DataSplit(options, data, "questions")
        self._options, self.corpus, self.dev_set = options, split.corpus, split.dev_set
        reader = Encoder(data.retriever or options.start, "states", "torch", data.device)
        self.encoder = TrainableTokens(reader, data.device, options.recipe(reader.checkpoint))
        self.encoder.project_by(self._starting_projections(split.questions))
        self.module: nn.Module = self.encoder
        batches = ShuffledBatches(split.questions, data.batch_size or options.batch_size)
        self.batch, self.steps_per_epoch = batches.batch, batches.steps_per_epoch
        self.identity = split.identity | {
            "retriever": reader.checkpoint.digest,
            "batch_size": data.batch_size,
        }
        self.metrics: dict[str, float] = {}
        self.rate_multipliers: dict[str, float] = {}

    def loss(self, batch: Sequence[Asked], done: float) -> Tensor:
        options, places = self._options, [each.positive for each in batch]
        if options.hard_negatives:
            places += [each.negative for each in batch if each.negative is not None]
        distinct = list(dict.fromkeys(places))
        queries, of_queries = self._encoded([each.text for each in batch], True)
        passages, of_passages = self._encoded(self.corpus.documents(distinct), False)

        def contrastive(scores: Tensor) -> Tensor:
            rights = [distinct.index(each.positive) for each in batch]
            return contrastive_loss(scores, rights, distinct)

        loss = contrastive(late_scores(queries, passages))
        if not isinstance(options, CitadelTraining):
            return loss
        asked, found = Routing.stacked(of_queries), Routing.stacked(of_passages)
        router = contrastive(asked.pooled @ found.pooled.T)
        l1, balance = found.retained.mean(), asked.imbalance() + found.imbalance()
        added = {"router": options.router * router, "l1": options.l1 * l1}
        added["balance"] = options.balance * balance
        self.metrics = {name: each.item() for name, each in {"contrastive": loss, **added}.items()}
        return sum(added.values(), loss)

    def score(self, trained: bool) -> DevScore:
        logger.info("Scoring the retriever.")
        pool, asked = self.dev_set.pool, [each.text for each in self.dev_set.queries]
        table = TokenTable.of(self.searched(self.corpus.documents(pool), False))
        found = table.rank(self.searched(asked, True), DEPTH)
        return self.dev_set.score([[pool[id - 1] for id, _ in each] for each in found])

    def save(self, folder: Path, done: float) -> None:
        self.encoder.save(folder)
        self._options.save(self.encoder.recipe, folder)

    @torch.no_grad()
    def searched(self, texts: Sequence[str], are_queries: bool) -> list[KeyedVectors]:
        """The vectors that a search would have, which are pruned."""
        made = {}
        for place, text in self.encoder.read(texts, are_queries):
            keys, vectors = self.encoder.vectors(text, are_queries, prunes=not are_queries)
            made[place] = KeyedVectors(keys.cpu().numpy(), vectors.cpu().numpy())
        return [made[place] for place in range(len(texts))]

    def _encoded(
        self, texts: Sequence[str], are_queries: bool
    ) -> tuple[list[KeyedTensors], list[Routing]]:
        vectors, routings = {}, {}
        for place, text in self.encoder.read(texts, are_queries):
            vectors[place] = self.encoder.vectors(text, are_queries)
            if text.logits is not None:
                routings[place] = Routing.of(text.logits, self.encoder.routes_of(are_queries))
        return [vectors[p] for p in sorted(vectors)], [routings[p] for p in sorted(routings)]

    @torch.no_grad()
    def _starting_projections(self, questions: Sequence[Asked]) -> dict[str, Floats]:
        """The start's own if they fit, or else ones fitted to its states."""
        encoder, rng = self.encoder, random.Random(0)
        sizes, own = self._options.sizes(encoder.width), read_projections(encoder.reader.checkpoint)
        if sizes == {n.removesuffix(".weight"): len(w) for n, w in own.items() if w.ndim == 2}:
            return own
        places = rng.sample(range(len(self.corpus)), min(SAMPLE, len(self.corpus)))
        passages, firsts = [], []
        for _, text in encoder.read(self.corpus.documents(places), False):
            weights = torch.ones(len(text.ids))
            weights = weights if text.logits is None else routes(text.logits, 1)[0][:, 0]
            arrays = (each.cpu().numpy() for each in (text.ids, text.states, weights))
            passages.append(projections.Sampled(*arrays))
            firsts.append(text.first.cpu().numpy())
        if "whole" not in sizes:
            states = np.concatenate([each.states for each in passages])
            return {"linear.weight": projections.principal_axes(states, sizes["linear"])}
        asked = [each.text for each in rng.sample(questions, min(SAMPLE, len(questions)))]
        firsts += [text.first.cpu().numpy() for _, text in encoder.read(asked, True)]
        weight, bias = projections.whole_projection(passages, np.stack(firsts), sizes["whole"])
        lexical = projections.lexical_axes(passages, sizes["linear"])
        return {"linear.weight": lexical, "whole.weight": weight, "whole.bias": bias}
