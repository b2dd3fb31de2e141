"""The kNN keys of passages: the model's state at each token, whose value is the next token."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from omoide.core.workers import distribute
from omoide.memory.derived.key_log import KeyLog, LogRows
from omoide.memory.memory import Memory
from omoide.models.length_batching import longest_first
from omoide.models.model import LanguageModel, Model
from omoide.models.tensors import half_precision, padded
from omoide.models.windows import Window
from omoide.search.datastore.logged_texts import LoggedTexts

LONGEST_WINDOW = 1024  # A longer passage is read in windows that overlap by a quarter.
BATCH_TOKENS = 1024


class PassageKeys(LoggedTexts):
    """One model's keys for one memory."""

    def __init__(self, memory: Memory, model: Model) -> None:
        label = {"model": model.name, "precision": model.engine.precision}
        super().__init__(KeyLog(memory.derived, model.fingerprint), label)
        self._memory, self._model = memory, model

    def texts(self) -> Iterator[tuple[int, str]]:
        return chain.from_iterable(self._memory.sources_between(0, self._memory.revision().last_id))

    def make(self, chunks: Iterable[dict[int, str]]) -> Iterator[list[LogRows]]:
        return distribute(self._model, _rows, chunks)


def _rows(model: Model, texts: dict[int, str]) -> list[LogRows]:
    sequences = [[*model.sequence(text), model.info.end] for text in texts.values()]
    made = zip(texts, sequences, states_of(model, sequences), strict=True)
    return [LogRows.of(digest, tokens[1:], states) for digest, tokens, states in made]


def states_of(model: Model, sequences: Sequence[list[int]]) -> list[NDArray[np.float16]]:
    """The states at all tokens but the last."""
    assert isinstance(model, LanguageModel)
    size = min(model.info.longest, LONGEST_WINDOW)
    model = replace(model, window=Window(size, size * 3 // 4))
    states: dict[int, NDArray[np.float16]] = {}
    for batch in longest_first([*map(len, sequences)], BATCH_TOKENS):
        tokens = padded([sequences[place][:-1] for place in batch], 0, model.engine.device)
        with model.running():
            decoder = model.encode([[]] * len(batch))
            parts = [half_precision(decoder.read(part)) for part in tokens.split(size, 1)]
        for place, row in zip(batch, np.concatenate(parts, axis=1), strict=True):
            states[place] = row[: len(sequences[place]) - 1]
    return [states[place] for place in range(len(sequences))]
