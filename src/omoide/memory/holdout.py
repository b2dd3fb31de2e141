"""Testing a memory on its own entries: a sample, and the memory as it would be without them.

Entries are only hidden from queries. Nothing is removed or copied, so nothing needs undoing.
"""

import random
import sqlite3
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import regex

from omoide.core.entries import Pair
from omoide.core.errors import InputError, StorageError
from omoide.core.progress import Progress, silent
from omoide.memory.derived.folder import Borrowed
from omoide.memory.memory import Memory
from omoide.text.syntax.placeholders import find_placeholders, replaced

ONE_IN = 10  # sources, by default…
LARGEST_DEFAULT = 500  # …up to this many

_ANY_PLACEHOLDER = "\ufffc"
_ACCELERATORS_AND_SPACES = regex.compile(r"\([&_~]\w\)|[&_~\s\p{Cf}]")
_INSIDE_PUNCTUATION = regex.compile(r"\P{P}(?:.*\P{P})?")


@dataclass(frozen=True)
class HeldOut:
    sample: int  # sentences to test on
    entries: int  # the sample and its duplicates, in all the memories
    total: int  # entries that the memories have
    seed: int


class Remainder(Memory):
    """A memory without some of its entries, and without any that are added later."""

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
    """Pairs of the first memory, and each memory without them and their duplicates."""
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


def essence(source: str) -> str:
    """A source without case, spacing, edge punctuation, accelerators or placeholders' spelling."""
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
                groups[essence(source)].append(id)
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
