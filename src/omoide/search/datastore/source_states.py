"""The encoder's state at each token of a memory's sources."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from torch.nn.functional import normalize

from omoide.core.progress import Progress
from omoide.core.workers import batched, distribute
from omoide.memory.derived.key_log import KeyLog, LogRows
from omoide.memory.memory import Memory
from omoide.models.model import Model
from omoide.models.tensors import half_precision
from omoide.search.datastore.key_rows import shortened
from omoide.search.datastore.logged_texts import LoggedTexts

_BATCH = 32  # sources

States = NDArray[np.float16]


def encoder_states(model: Model, sources: Sequence[Sequence[int]]) -> list[States]:
    """Short unit vectors: one for each token of a source, and one for its end."""
    order = sorted(range(len(sources)), key=lambda place: len(sources[place]))
    first = len(model.prompt.source_prefix)

    def read(batch: list[int]) -> list[States]:
        states = model.engine.source_states([model.framed(sources[place]) for place in batch])
        units = half_precision(normalize(shortened(states), dim=-1))
        # Where the prompt has no end token, the last token stands for it.
        ends = [first + np.arange(len(sources[place]) + 1) for place in batch]
        lasts = [len(model.framed(sources[place])) - 1 for place in batch]
        return [row[e.clip(max=last)] for row, e, last in zip(units, ends, lasts, strict=True)]

    batches = list(batched(order, _BATCH))
    made = dict(zip(order, chain(*model.engine.map_batches(read, batches)), strict=True))
    return [made[place] for place in range(len(sources))]


def _rows(model: Model, texts: dict[int, str]) -> list[LogRows]:
    sources = [[*map(int, text.split())] for text in texts.values()]
    made = zip(texts, sources, encoder_states(model, sources), strict=True)
    return [LogRows.of(digest, [*source, model.info.end], its) for digest, source, its in made]


class SourceStates(LoggedTexts):
    """The states of some sources, saved with their memory and identified by their tokens."""

    description = "Reading sources"

    def __init__(self, memory: Memory, model: Model, sources: Sequence[Sequence[int]]) -> None:
        label = {"model": model.name, "precision": model.engine.precision}
        super().__init__(KeyLog(memory.derived, f"{model.fingerprint}-sources"), label)
        self._model, self._spelt = model, [" ".join(map(str, each)) for each in sources]
        self._numbers = {text: n for n, text in enumerate(dict.fromkeys(self._spelt), 1)}

    def texts(self) -> Iterable[tuple[int, str]]:
        return ((number, text) for text, number in self._numbers.items())

    def make(self, chunks: Iterable[dict[int, str]]) -> Iterator[list[LogRows]]:
        return distribute(self._model, _rows, chunks)

    def all(self, progress: Progress) -> States:
        """All the states, end to end, in the order of the sources."""
        logged, owners = self.complete(progress)
        starts = np.flatnonzero(np.diff(owners, prepend=0))
        rows = {int(owners[s]): np.arange(s, s + logged.rows["following"][s] + 1) for s in starts}
        wanted = np.concatenate([rows[self._numbers[each]] for each in self._spelt])
        return logged.states.take(wanted, axis=0)
