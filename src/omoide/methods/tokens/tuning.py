"""How a memory of passages sets a method's options: on its own text, hidden from its search."""

import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from omoide.core.seams import Prediction
from omoide.decoding.scoring import predictions
from omoide.memory.memory import Memory, Revision
from omoide.methods.resources import Resources
from omoide.models.model import torch_threads

RUNS = 6
RUN_TOKENS = 1024
RUN_CHARACTERS = 4500
FEWEST_CHARACTERS = 10_000  # A smaller memory leaves the options at their defaults.
MARGIN = 0.01  # of the memory, hidden on either side of a run: a new text has no such neighbours
DRIFT = 0.25  # the share of its entries that may come or go before a memory tunes anew


@dataclass(frozen=True)
class Run:
    """Consecutive passages, as one text."""

    sequence: list[int]
    hidden: list[int]  # their ids, and those around them


def held_out_runs(resources: Resources, count: int = RUNS) -> list[Run]:
    """Runs spread evenly through the first memory. Each is at most a tenth of it, or one entry."""
    if not resources.memories:
        return []
    memory, model = resources.memories[0], resources.model
    pages = memory.sources_between(0, memory.revision().last_id)
    listed = np.array([(id, len(text)) for page in pages for id, text in page]).reshape(-1, 2)
    ids, ends = listed[:, 0], listed[:, 1].cumsum()
    if len(ids) < 4 or ends[-1] < FEWEST_CHARACTERS:
        return []
    total = int(ends[-1])
    length = min(RUN_CHARACTERS, total // 10)
    count = min(count * RUN_CHARACTERS // length, total // length)
    runs = {}
    for start in (np.arange(count) + 0.5) * total / count - length / 2:
        places = start - MARGIN * total, start, start + length, start + length + MARGIN * total
        before, first, last, after = ends.searchsorted(places)
        entries = memory.get(ids[first : max(last, first + 1)].tolist())
        text = "".join(
            (" " if entry.origin == previous.origin and entry.origin.file else "\n") + entry.text
            for previous, entry in zip(entries[:1] + entries, entries, strict=False)
        )
        sequence = model.sequence(text[1 : 10 * RUN_CHARACTERS])[:RUN_TOKENS]
        runs[first] = Run(sequence, ids[before : after + 1].tolist())
    return [run for run in runs.values() if len(run.sequence) > 1]


def replay(
    resources: Resources, runs: Sequence[Run]
) -> Iterator[tuple[Run, Iterator[tuple[Prediction, Tensor, Tensor]]]]:
    """Each run, with the model's predictions of its stretches."""
    with resources.progress("Tuning on held-out passages", len(runs)) as advance:
        for run in runs:
            yield run, predictions(resources.model, run.sequence)
            advance(1)


class Tuned:
    """What a method worked out, kept with the first memory until the memories drift."""

    def __init__(self, resources: Resources, name: str, tune: Callable[[], Any]) -> None:
        self._resources, self._tune = resources, tune
        others = "".join(f"{memory.path.resolve()}\n" for memory in resources.memories[1:])
        stack = f"-{zlib.crc32(others.encode(errors='replace')):08x}" if others else ""
        self._name = f"{resources.model.fingerprint}/{name}{stack}.json"
        self._threads = torch.get_num_threads()
        self._lock = threading.Lock()
        self._saved: Any = None

    def current(self) -> Any:
        memories = self._resources.memories
        with self._lock:
            if memories and not self._holds():
                self._saved = memories[0].derived.load_json(self._name)
            if not self._holds():
                marks = [mark(memory) for memory in memories]
                with torch_threads(self._threads):
                    self._saved = {"marks": marks, "tuned": self._tune()}
                with suppress(OSError):
                    for memory in memories[:1]:
                        memory.derived.save_json(self._name, self._saved)
            return self._saved["tuned"]

    def _holds(self) -> bool:
        match self._saved:
            case {"marks": list(marks), "tuned": _} if len(marks) == len(self._resources.memories):
                return not any(map(has_drifted, self._resources.memories, marks))
        return False


def mark(memory: Memory) -> list[int]:
    return [*memory.revision(), len(memory)]


def has_drifted(memory: Memory, since: object) -> bool:
    match since:
        case [int(number), int(token), int(last_id), int(entries)]:
            changes = memory.changes_since(Revision(number, token, last_id))
            added = memory.revision().last_id - last_id
            return changes is None or len(changes.removed) + added > DRIFT * entries
    return True
