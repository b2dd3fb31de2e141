"""The passage index from which a retriever takes its candidates during training."""

import threading
from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from omoide.core.ranking import IDS_PER_MEMORY
from omoide.core.workers import batched
from omoide.methods.retrieval.training.shared.corpus import Corpus
from omoide.models.encoders.arrays import Floats
from omoide.models.encoders.sentences import SentenceEncoder
from omoide.models.encoders.trainable import DualEncoder
from omoide.models.threads import thread_limit, usable_cores
from omoide.search.vectors import Vectors

SHORTEST_PERIOD = 20  # steps
_CHUNK = 256  # passages that are encoded before the builder looks whether to stop


class Index(nn.Module):
    """A fixed index, of the vectors that `search` keeps for the starting retriever."""

    vectors: Tensor  # [passages, width]

    def __init__(self, corpus: Corpus, retriever: DualEncoder, changes: bool = False) -> None:
        super().__init__()
        setup, tower = corpus.setup, retriever.passage
        encoder = SentenceEncoder(retriever.encoder.name, None, setup.device)
        vectors = np.zeros((len(corpus), tower.width), np.float32)
        for rank, memory in enumerate(corpus.memories):
            logged, owners = Vectors(memory, encoder).complete(setup.progress)
            for row, id in enumerate(owners.tolist()):
                if (place := corpus.places.get(id + rank * IDS_PER_MEMORY)) is not None:
                    vectors[place] = logged.states[row]
        self.register_buffer("vectors", torch.from_numpy(vectors).to(tower.device), changes)

    def nearest(
        self, queries: Tensor, k: int, banned: Sequence[Collection[int]] = ()
    ) -> list[list[int]]:
        scores = queries.detach() @ self.vectors.T
        for row, places in enumerate(banned):
            scores[row, list(places)] = -torch.inf
        return scores.topk(min(k, len(self.vectors))).indices.tolist()


class RefreshedIndex(Index):
    """A thread encodes the corpus with the weights of step n, for use from step n + period.

    Training waits there if it must, so a run does not depend on the thread's speed. The weights
    are a part of the checkpoint, so a resumed run builds the same vectors again.
    """

    snapshot: Tensor
    age: Tensor  # steps

    def __init__(self, corpus: Corpus, retriever: DualEncoder, period: int) -> None:
        super().__init__(corpus, retriever, changes=True)
        self._corpus, self._period = corpus, period
        self._weights = list(retriever.passage.parameters())
        self._builder = SentenceEncoder(retriever.encoder.name, "torch", corpus.setup.device)
        self.register_buffer("snapshot", parameters_to_vector(self._weights).detach())
        self.register_buffer("age", torch.tensor(0))
        self._thread, self._is_stopped = ThreadPoolExecutor(1), threading.Event()
        self._building: Future[Floats] | None = None

    @torch.no_grad()
    def advance(self, at_once: bool = False) -> None:
        """Begin a step. `at_once` rebuilds the vectors first, from the present weights."""
        age, period = int(self.age), self._period
        if at_once:
            self._take_snapshot()
            self._swap()
        elif period and age >= period:
            if age % period == 0:
                if age > period:
                    self._swap()
                self._take_snapshot()
            if self._may_overlap():  # or else it is built when it is due
                self._building = self._building or self._thread.submit(self._build)
        self.age += 1

    def stop(self) -> None:
        self._is_stopped.set()
        self._thread.shutdown()

    def _may_overlap(self) -> bool:
        """On a CPU, the builder takes as many threads again as training does."""
        return thread_limit() >= (2 if self.vectors.is_cuda else usable_cores())

    def _take_snapshot(self) -> None:
        self.snapshot.copy_(parameters_to_vector(self._weights))

    def _swap(self) -> None:
        built = (self._building or self._thread.submit(self._build)).result()
        self.vectors.copy_(torch.from_numpy(built))
        self._building = None

    def _build(self) -> Floats:
        vector_to_parameters(self.snapshot.clone(), self._builder.reader.network.parameters())
        vectors = np.zeros(self.vectors.shape, np.float32)
        for places in batched(range(len(vectors)), _CHUNK):
            if self._is_stopped.is_set():
                break
            vectors[places] = self._builder.passages(self._corpus.documents(places))
        return vectors


def usual_period(corpus: Corpus, read_a_step: int) -> int:
    """The refresh period at which the builder encodes as many passages as training reads."""
    return max(SHORTEST_PERIOD, len(corpus) // read_a_step)
