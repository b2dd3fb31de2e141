"""A stack: several memories in order of priority, as `--memory` names them."""

import os
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from omoide.core.entries import Entry, Kind, Sides
from omoide.core.progress import Progress, silent
from omoide.core.ranking import IDS_PER_MEMORY
from omoide.formats.importing.kinds import kind_of
from omoide.memory.memory import Memory, StrPath
from omoide.memory.properties import agree
from omoide.text.languages import normalise

Memories = Memory | StrPath | Sequence[Memory | StrPath] | None
Value = TypeVar("Value")


class Current(Generic[Value]):
    """A value computed from whole memories when it is first needed, and again after a change."""

    def __init__(self, memories: Sequence[Memory], make: Callable[[], Value]) -> None:
        self._memories, self._make = memories, make
        self._lock = threading.Lock()
        self._made: tuple[object, Value] | None = None

    def __call__(self) -> Value:
        with self._lock:
            revisions = [memory.revision() for memory in self._memories]
            if self._made is None or self._made[0] != revisions:
                self._made = None  # Free the old one first.
                self._made = revisions, self._make()
            return self._made[1]


def kind_held(memory: Memory | StrPath) -> Kind | None:
    if isinstance(memory, Memory):
        return memory.kind
    path = Path(memory).expanduser()
    return kind_of(path) if path.is_file() else Memory.open(path).kind


def listed(memory: Memories) -> list[Memory | StrPath]:
    """No, one or several memories as a list, without repeats."""
    distinct: list[Memory | StrPath] = []
    for each in [memory] if isinstance(memory, Memory | str | os.PathLike) else memory or ():
        if not any(_is_same(each, earlier) for earlier in distinct):
            distinct.append(each)
    return distinct


def open_stack(
    memory: Memories, kind: Kind, languages: Sides | None = None, progress: Progress = silent
) -> list[Memory]:
    """Open the memories, which must all hold this kind, in languages that agree."""
    stack = []
    languages = shared_languages([], languages)
    for each in listed(memory):
        if not isinstance(each, Memory):
            each = Memory.open(each, kind=kind, languages=languages, progress=progress)
        each.require(kind)
        # The memories above a multilingual file choose which of its languages are read.
        languages = shared_languages([each], languages)
        stack.append(each)
    return stack


def shared_languages(memories: Iterable[Memory], given: Sides | None = None) -> Sides:
    """The languages given, completed by those of the memories."""
    source, target = (code and normalise(code) for code in given or (None, None))
    for memory in memories:
        own = agree(memory.languages, (source, target), memory.path)
        source, target = _fuller(own[0], source), _fuller(own[1], target)
    return source, target


def stacked_entries(memories: Sequence[Memory], ids: Collection[int]) -> dict[int, Entry]:
    """The entries that still exist, by the ids that a stack's ranker gave them."""
    found: dict[int, Entry] = {}
    for place, memory in enumerate(memories):
        if own := [id % IDS_PER_MEMORY for id in ids if id // IDS_PER_MEMORY == place]:
            found |= {entry.id + place * IDS_PER_MEMORY: entry for entry in memory.get(own)}
    return found


def _is_same(a: Memory | StrPath, b: Memory | StrPath) -> bool:
    first, second = (Path(m.path if isinstance(m, Memory) else m).expanduser() for m in (a, b))
    try:
        if not first.samefile(second):
            return False
    except OSError:  # Opening it will tell why.
        return False
    # A multilingual file is a memory for each pair of languages.
    return not (isinstance(a, Memory) and isinstance(b, Memory)) or a.languages == b.languages


def _fuller(first: str | None, second: str | None) -> str | None:
    """The more specific of two language tags."""
    return max(first or "", second or "", key=len) or None
