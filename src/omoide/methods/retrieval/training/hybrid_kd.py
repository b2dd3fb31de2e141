"""`hybrid-kd`: the query encoder learns what words and vectors find together.

    L = KL(softmax(0.4 · bm25(q, z) + 15 · cos₀(q, z)) ‖ softmax(s(q, z) / θ)), over all passages z

q is a few running words of a sentence, and cos₀ is by the untrained encoder. The passages' vectors
stay as they are, so a step reads no passage, and every passage is a negative.

Chen et al. (2022), "Salient Phrase Aware Dense Retrieval", train a second dual encoder on BM25's
top and lower hits, and join its vectors to the first's. This trains half of one, on soft targets.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from omoide.core.errors import InputError
from omoide.methods.retrieval.training.shared.corpus import Corpus, words_of
from omoide.methods.retrieval.training.shared.distillation import distillation_loss
from omoide.methods.retrieval.training.shared.index import Index
from omoide.methods.retrieval.training.shared.objective import (
    DataSplit,
    ShuffledBatches,
    WiseFtObjective,
    refuse_reader,
)
from omoide.methods.training.data import RetrievalData, SearchTrainer
from omoide.models.encoders.sentences import SentenceEncoder

QUERIES_A_BATCH = 128
CROPS_A_PASSAGE = 10  # in a pass
BY_WORDS, BY_VECTORS = 0.4, 0.75  # the teacher's weights; the second is over the temperature
EMBEDDING_RATE_FACTOR = 100
LEXICAL_HITS = 100
UNFOUND = 0.8  # of the last hit's BM25 score, for the passages below it


@dataclass(frozen=True)
class HybridKd(SearchTrainer):
    words: int = 10  # of a query, give or take half

    def __post_init__(self) -> None:
        self.check_range("words", 2, 100)

    def objective(self, data: RetrievalData) -> "HybridKdObjective":
        return HybridKdObjective(self, data)


def crop(sentence: str, words: int, rng: random.Random) -> str:
    spans = words_of(sentence)
    count = rng.randint(words - words // 2, words + words // 2)
    run = spans[rng.randint(0, max(0, len(spans) - count)) :][:count]
    return sentence[run[0][0] : run[-1][1]] if run else sentence


def lexical_scores(corpus: Corpus, queries: Sequence[str]) -> Tensor:
    """The BM25 score of every passage, as [queries, passages]."""
    scores = torch.zeros(len(queries), len(corpus))
    for row, ranking in zip(scores, corpus.bm25.rank(queries, LEXICAL_HITS), strict=True):
        hits = {corpus.places[id]: score for id, score in ranking if id in corpus.places}
        if len(ranking) == LEXICAL_HITS:
            row.fill_(UNFOUND * ranking[-1][1])
        row[list(hits)] = torch.tensor(list(hits.values()), dtype=row.dtype)
    return scores


class HybridKdObjective(WiseFtObjective):
    def __init__(self, options: HybridKd, data: RetrievalData) -> None:
        refuse_reader(options, data)
        super().__init__(DataSplit(options, data, "documents"), data, separate=True)
        encoder = self.retriever.encoder
        if not encoder.recipe.is_retriever:
            raise InputError(
                f"hybrid-kd adapts a retriever, and {encoder.name} is none yet; train it with ict "
                "or dpr first."
            )
        self.retriever.passage.requires_grad_(False)
        self.adapt(EMBEDDING_RATE_FACTOR)
        self._index = Index(self.corpus, self.retriever)
        self._untrained = SentenceEncoder(encoder.name, None, data.device)
        places = [*range(len(self.corpus))] * CROPS_A_PASSAGE
        self._batches = ShuffledBatches(places, data.batch_size or QUERIES_A_BATCH)
        self.steps_per_epoch, self._words = self._batches.steps_per_epoch, options.words

    def batch(self, seed: int, step: int) -> list[str]:
        rng = random.Random(f"hybrid-kd {seed} {step}")
        passages = map(self.corpus.sentences, self._batches.batch(seed, step))
        sentences = (rng.choices(each, [*map(len, each)])[0] for each in passages)
        return [crop(each, self._words, rng) for each in sentences]

    def loss(self, batch: Sequence[str], done: float) -> Tensor:
        keys = self._index.vectors.T / self.retriever.temperature
        by_words = lexical_scores(self.corpus, batch).to(keys.device)
        by_vectors = torch.from_numpy(self._untrained.queries(batch)).to(keys.device) @ keys
        target = BY_WORDS * by_words + BY_VECTORS * by_vectors
        return distillation_loss(target, self.retriever.queries(batch) @ keys)
