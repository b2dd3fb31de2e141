"""The keys of passages: the state at each token, with the next token as its value."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from omoide.core.progress import Progress, silent
from omoide.memory.key_log import KeyLog, Logged
from omoide.memory.memory import Memory
from omoide.models.model import Model
from omoide.models.tensors import half_precision, padded
from omoide.models.windows import Window

LONGEST_WINDOW = 1024  # A longer passage is read in windows that overlap by a quarter.
BATCH_TOKENS = 1024
_CHUNK = 100_000  # characters sorted by length together, and saved at once


class PassageKeys:
    """One model's keys for one memory. They are filed by their text."""

    def __init__(self, memory: Memory, model: Model) -> None:
        self._memory, self._model = memory, model
        self._log = KeyLog(memory.derived, model.fingerprint, model.card.vocabulary)

    def complete(self, progress: Progress = silent) -> tuple[Logged, NDArray[np.int64]]:
        """All keys, after making those that are missing, and each one's entry; 0 if removed."""
        logged = self._log.read()
        stored, owners, missing = logged.digests(), {}, {}
        for page in self._memory.sources_between(0, self._memory.revision().last_id):
            for id, text in page:
                owners[digest := _digest(text)] = id
                if digest not in stored:
                    missing[digest] = text
        if missing:
            self._make(missing, progress)
            logged = self._log.read()
        ends = np.flatnonzero(logged.rows["following"] == 0)
        ids = [owners.get(digest, 0) for digest in logged.rows["digest"][ends].tolist()]
        return logged, np.repeat(np.array(ids, np.int64), np.diff(ends, prepend=-1))

    def index(self, progress: Progress = silent) -> int:
        """Make all missing keys, and drop those of removed entries. Returns how many were made."""
        stored = self._log.digests()
        logged, owners = self.complete(progress)
        if not owners.all():
            self._log.keep_only(np.unique(logged.rows["digest"][owners > 0]).tolist())
        return len(logged.digests() - stored)

    def _make(self, texts: dict[int, str], progress: Progress) -> None:
        model = self._model
        label = {"model": model.name, "precision": model.engine.precision}
        with progress("Making keys", len(texts)) as advance:
            for chunk in _chunks(texts):
                sequences = [[*model.sequence(text), model.card.end] for text in chunk.values()]
                made = zip(chunk, sequences, states_of(model, sequences), strict=True)
                passages = [Logged.of(d, tokens[1:], states) for d, tokens, states in made]
                self._log.append(passages, label)
                advance(len(chunk))


def states_of(model: Model, sequences: Sequence[list[int]]) -> list[NDArray[np.float16]]:
    """The states at all tokens but the last."""
    size = min(model.card.longest, LONGEST_WINDOW)
    model = replace(model, window=Window(size, size * 3 // 4))
    states: dict[int, NDArray[np.float16]] = {}
    waiting = sorted(range(len(sequences)), key=lambda place: len(sequences[place]))
    while waiting:
        count = max(1, min(BATCH_TOKENS // len(sequences[waiting[-1]]), len(waiting)))
        batch, waiting = waiting[-count:], waiting[:-count]
        tokens = padded([sequences[place][:-1] for place in batch], 0, model.engine.device)
        with model.running():
            decoder = model.encode([[]] * count)
            parts = [half_precision(decoder.read(part)) for part in tokens.split(size, 1)]
        for place, row in zip(batch, np.concatenate(parts, axis=1), strict=True):
            states[place] = row[: len(sequences[place]) - 1]
    return [states[place] for place in range(len(sequences))]


def _chunks(texts: dict[int, str]) -> Iterator[dict[int, str]]:
    chunk: dict[int, str] = {}
    size = 0
    for digest, text in texts.items():
        chunk[digest], size = text, size + len(text)
        if size >= _CHUNK:
            yield chunk
            chunk, size = {}, 0
    if chunk:
        yield chunk


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
