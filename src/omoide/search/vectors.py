"""A vector for each entry, and the search for the largest dot products."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from omoide.core.progress import Progress
from omoide.core.ranking import Ranking
from omoide.memory.key_log import KeyLog, Logged
from omoide.memory.memory import Memory
from omoide.models.encoders.reader import Floats
from omoide.models.encoders.sentences import SentenceEncoder
from omoide.search.documents import documents
from omoide.search.logged_texts import LoggedTexts

LARGEST_EXACT = 100_000  # vectors
_QUERIES = 64  # scored at once


class Vectors(LoggedTexts):
    description = "Encoding passages"

    def __init__(self, memory: Memory, encoder: SentenceEncoder) -> None:
        label = {"model": encoder.name, "precision": encoder.precision}
        super().__init__(KeyLog(memory.derived, encoder.fingerprint), label)
        self._memory, self._encoder = memory, encoder

    def texts(self) -> Iterable[tuple[int, str]]:
        return documents(self._memory)

    def make(self, texts: dict[int, str]) -> list[Logged]:
        vectors = self._encoder.passages(list(texts.values())).clip(-65504, 65504)
        rows = zip(texts, vectors.astype(np.float16), strict=True)
        return [Logged.of(digest, [0], vector[None]) for digest, vector in rows]

    def table(self, progress: Progress) -> "ExactTable | QuantisedTable":
        logged, owners = self.complete(progress)
        # Among unit vectors alone, the nearest have the largest dot products.
        if np.count_nonzero(owners) > LARGEST_EXACT and self._encoder.recipe.is_cosine:
            name = f"{self._encoder.fingerprint}/ivf-pq"
            return QuantisedTable(logged, owners, self._memory, name, progress)
        return ExactTable(logged, owners)


class ExactTable:
    def __init__(self, logged: Logged, owners: NDArray[np.int64]) -> None:
        live = np.flatnonzero(owners)
        self._ids, self._vectors = owners[live], logged.states[live].astype(np.float32)

    def rank(self, queries: Floats, k: int) -> list[Ranking]:
        if not len(self._ids):
            return [[] for _ in queries]
        parts = (queries[first : first + _QUERIES] for first in range(0, len(queries), _QUERIES))
        return [_best(self._ids, row, k) for part in parts for row in part @ self._vectors.T]


class QuantisedTable:
    def __init__(
        self,
        logged: Logged,
        owners: NDArray[np.int64],
        memory: Memory,
        name: str,
        progress: Progress,
    ) -> None:
        from omoide.search.quantised import QuantisedSearch, current_index

        index = current_index(logged.states, logged.checksum, memory.derived, name, progress)
        self._search, self._owners = QuantisedSearch(logged.states, owners > 0, index), owners

    def rank(self, queries: Floats, k: int) -> list[Ranking]:
        import torch

        distances, rows = self._search.nearest(torch.from_numpy(queries), min(k, len(self._owners)))
        found = zip(rows.numpy(), 1 - distances.numpy() / 2, strict=True)
        return [_best(self._owners[r[s > -np.inf]], s[s > -np.inf], k) for r, s in found]


def _best(ids: NDArray[np.int64], scores: Floats, k: int) -> Ranking:
    if k < len(scores):
        contenders = scores >= np.partition(scores, -k)[-k]
        ids, scores = ids[contenders], scores[contenders]
    order = np.lexsort((ids, -scores))[:k]
    return list(zip(ids[order].tolist(), scores[order].tolist(), strict=True))
