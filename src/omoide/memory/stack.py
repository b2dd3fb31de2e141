"""Several memories in order of priority, as `--memory` names them."""

import os
from collections.abc import Iterable, Sequence

from omoide.core.entries import Kind, Sides
from omoide.core.progress import Progress, silent
from omoide.memory.memory import Memory, StrPath
from omoide.memory.properties import agree
from omoide.text.languages import normalise

Memories = Memory | StrPath | Sequence[Memory | StrPath] | None


def open_stack(
    memory: Memories, kind: Kind, languages: Sides | None = None, progress: Progress = silent
) -> list[Memory]:
    """Open none, one or several, which must hold this kind, in languages that agree."""
    stack = []
    languages = shared_languages([], languages)
    for each in [memory] if isinstance(memory, Memory | str | os.PathLike) else memory or ():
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


def _fuller(first: str | None, second: str | None) -> str | None:
    return max(first or "", second or "", key=len) or None
