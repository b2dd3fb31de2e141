"""Holding out a part of a memory, to evaluate, train or tune on the rest.

Whatever would leak a held-out item goes with it: a pair's duplicates, a passage's neighbours, or
the other questions about a passage. Every split is deterministic, and none changes the memory.
"""

import math
import random
import sqlite3
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import regex

from omoide.core.entries import Entry, Pair
from omoide.core.errors import InputError, StorageError
from omoide.core.progress import Progress, silent
from omoide.memory.derived.folder import Borrowed
from omoide.memory.memory import Memory
from omoide.text.syntax.placeholders import find_placeholders, replaced

ONE_IN = 10  # By default a tenth is held out.
LARGEST_DEFAULT = 500  # sentences of a test sample
HELD_OUT_TOKENS = 3000  # of a dev set
RUN_CHARACTERS = 4500  # of a run of passages to tune on
FEWEST_CHARACTERS = 10_000  # A smaller memory is not tuned on.
MARGIN = 0.01  # of the memory, hidden on either side of passages: a new text has no such neighbours
_DEV_RUNS = 8  # of consecutive entries, in a dev set
_MANY_DOCUMENTS = 10
_ANY_PLACEHOLDER = "\ufffc"
_ACCELERATORS_AND_SPACES = regex.compile(r"\([&_~]\w\)|[&_~\s\p{Cf}]")
_INSIDE_PUNCTUATION = regex.compile(r"\P{P}(?:.*\P{P})?")

Item = TypeVar("Item")


@dataclass(frozen=True)
class HeldOut:
    sample: int  # sentences to test on
    entries: int  # the sample and its duplicates, in all the memories
    total: int  # entries that the memories have
    seed: int


class Remainder(Memory):
    """A read-only view of a memory, without its hidden entries and without later ones."""

    def __init__(self, whole: Memory, hidden: Iterable[int], last_id: int) -> None:
        super().__init__(whole._folder)
        self.path = whole.path
        self.derived = Borrowed(self._folder)
        # SQLite prefers a temporary view to a table of the same name, so every query obeys it.
        self._view = f"""CREATE TEMP VIEW entries AS SELECT * FROM memory.entries
            WHERE +id <= {last_id} AND id NOT IN ({",".join(map(str, hidden))})"""

    def _attach(self, connection: sqlite3.Connection) -> None:
        super()._attach(connection)
        connection.execute(self._view)

    def _writable(self) -> Path:
        raise StorageError(f"This is a part of {self.path}; change the memory itself.")


def hold_out(
    memories: Sequence[Memory],
    sample: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> tuple[list[Pair], list[Memory], HeldOut]:
    """Sample test pairs from the first memory, and hide them and their duplicates in all."""
    if sample is not None and sample < 1:
        raise InputError(f"The sample is {sample}; hold out 1 sentence or more.")
    last_ids = [memory.revision().last_id for memory in memories]
    groups = [_duplicates(*each, progress) for each in zip(memories, last_ids, strict=True)]
    first, sources = memories[0], list(groups[0])
    chosen = random.Random(seed).sample(sources, _sample_size(first, len(sources), sample))
    # Of one source's translations, the newest is the one that its team stands by.
    newest = (max(first.get(groups[0][s]), key=lambda e: (e.time, e.id)) for s in chosen)
    pairs = [Pair(entry.source, entry.target, entry.context, entry.name) for entry in newest]
    hidden = [[id for source in chosen for id in its.get(source, ())] for its in groups]
    total = sum(len(ids) for its in groups for ids in its.values())
    return (
        pairs,
        list(map(Remainder, memories, hidden, last_ids)),
        HeldOut(len(pairs), sum(map(len, hidden)), total, seed),
    )


def split_memories(
    memories: Sequence[Memory],
    dev: Memory | None,
    read: Callable[[Sequence[Entry]], list[Item]],
    length: Callable[[Item], int],
    held_length: int = HELD_OUT_TOKENS,
) -> tuple[list[list[Item]], list[list[Item]]]:
    """The training items and the dev items of each memory. A given `dev` counts as the first's."""
    training, development = [], []
    for memory in memories:
        items = read(entries := list(memory))
        if dev is None:
            items, held = split_entries(entries, items, length, held_length // len(memories))
            if not held:
                raise InputError(
                    f"The memory {memory.path} is too small to hold entries out, which takes "
                    f"{ONE_IN} distinct ones; add entries, or pass ‹dev› with a file of others."
                )
            development.append(held)
        training.append(items)
    return training, development or [read(list(dev or ()))]


def split_entries(
    entries: Sequence[Entry],
    items: Sequence[Item],
    length: Callable[[Item], int],
    held_length: int = HELD_OUT_TOKENS,
) -> tuple[list[Item], list[Item]]:
    """Split the entries' items into training items and up to a tenth for a dev set, if any.

    The dev set is a few runs of consecutive entries, and their duplicates go to neither side.
    """
    if len(items) < ONE_IN:
        return list(items), []
    mean_length = max(1, sum(map(length, items)) / len(items))
    count = max(1, min(len(items) // ONE_IN, round(held_length / mean_length)))
    runs = min(_DEV_RUNS, count)
    ends = [len(items) * run // runs for run in range(1, runs + 1)]
    places = [place for end in ends for place in range(end - count // runs, end)]
    texts = [dedup_key(entry.source) if entry.target else entry.text for entry in entries]
    hidden = {texts[place] for place in places}
    remaining = [item for text, item in zip(texts, items, strict=True) if text not in hidden]
    return (remaining, [items[place] for place in places]) if remaining else (list(items), [])


def split_groups(
    items: Sequence[Item], group_of: Callable[[Item], Hashable], most: int
) -> tuple[list[Item], list[Item]]:
    """Split items into those that remain and about a tenth, or `most`, held out in whole groups."""
    groups = defaultdict(list)
    for item in items:
        groups[group_of(item)].append(item)
    held: list[Item] = []
    for group in random.Random(0).sample(list(groups), len(groups) - 1):
        if len(held) < min(most, len(items) // ONE_IN):
            held += groups.pop(group)
    return [item for group in groups.values() for item in group], held


def passage_runs(memory: Memory, count: int) -> list[tuple[list[Entry], list[int]]]:
    """Runs of consecutive passages, spread evenly, each with the ids to hide while it is scored."""
    pages = memory.sources_between(0, memory.revision().last_id)
    listed = np.array([(id, len(text)) for page in pages for id, text in page]).reshape(-1, 2)
    ids, lengths = listed.T
    ends, total = lengths.cumsum(), int(lengths.sum())
    if len(ids) < 4 or total < FEWEST_CHARACTERS:
        return []
    length = min(RUN_CHARACTERS, total // ONE_IN)
    count = min(count * RUN_CHARACTERS // length, total // length)
    runs = {}
    for start in (np.arange(count) + 0.5) * total / count - length / 2:
        places = start - MARGIN * total, start, start + length, start + length + MARGIN * total
        before, first, last, after = ends.searchsorted(places)
        entries = memory.get(ids[first : max(last, first + 1)].tolist())
        runs[first] = entries, ids[before : after + 1].tolist()
    return list(runs.values())


class RelatedPassages:
    """Finds what to hide while passages are trained on: their documents and their neighbours."""

    def __init__(self, memory: Memory) -> None:
        self.memory, entries = memory, list(memory)
        self._ids = sorted(entry.id for entry in entries)
        # Where there are few files and titles, a document is a line of a file.
        self._by_line = len({(e.origin.file, e.context) for e in entries}) < _MANY_DOCUMENTS
        self._members = defaultdict(list)
        for entry in entries:
            self._members[self._document(entry)].append(entry.id)

    def around(self, entries: Sequence[Entry]) -> set[int]:
        margin = math.ceil(MARGIN * len(self._ids))
        first, last = (bisect_left(self._ids, entries[at].id) for at in (0, -1))
        near = self._ids[max(0, first - margin) : last + 1 + margin]
        documents = (self._members[each] for each in set(map(self._document, entries)))
        # A memory that is mostly one document must draw on that document's other parts.
        return set(near).union(*(ids for ids in documents if 2 * len(ids) <= len(self._ids)))

    def _document(self, entry: Entry) -> object:
        origin = entry.origin
        if origin.file is None:
            return entry.id
        return origin.file, entry.context, (origin.line, origin.page) if self._by_line else None


def dedup_key(source: str) -> str:
    """Normalise a source's case, spacing, edge punctuation, accelerators and placeholders."""
    text = unicodedata.normalize("NFKC", source).replace("&amp;", "&")
    found = [each for each in find_placeholders(text, addresses=False) if each.role != "choice"]
    text = replaced(text, found, [_ANY_PLACEHOLDER] * len(found))
    inside = _INSIDE_PUNCTUATION.search(_ACCELERATORS_AND_SPACES.sub("", text))
    return inside[0].casefold() if inside else ""


def _duplicates(memory: Memory, last_id: int, progress: Progress) -> dict[str, list[int]]:
    groups = defaultdict(list)
    with progress("Finding duplicates", len(memory)) as advance:
        for page in memory.sources_between(0, last_id):
            for id, source in page:
                groups[dedup_key(source)].append(id)
            advance(len(page))
    return groups


def _sample_size(memory: Memory, sources: int, wanted: int | None) -> int:
    if sources < ONE_IN:
        raise InputError(
            f"The memory {memory.path} is too small to hold entries out, with {sources} of the "
            f"{ONE_IN} distinct sources that it needs; add pairs, or pass a test file."
        )
    if wanted is not None and wanted >= sources:
        raise InputError(
            f"The memory {memory.path} is too small for a sample of {wanted:,}, with {sources:,} "
            "distinct sources; pass a smaller ‹sample›, so that some remain."
        )
    return wanted or min(round(sources / ONE_IN), LARGEST_DEFAULT)
