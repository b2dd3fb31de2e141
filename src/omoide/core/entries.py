"""The pairs and passages that files supply, and the entries that memories hold."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

Kind = Literal["pairs", "passages"]  # of the entries of one memory
Sides = tuple[str | None, str | None]  # a source and a target language, where known

REFERENCES = "<references>"  # stands for the path of the memory that merges the references


class Languages(NamedTuple):
    """A direction of translation, as two normalised BCP 47 tags."""

    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source}→{self.target}"


@dataclass(frozen=True, slots=True)
class Pair:
    """A source and its translation, as a file supplies them."""

    source: str
    target: str
    context: str | None = None
    name: str | None = None
    time: datetime | None = None  # in UTC; None where the file gives no date
    line: int | None = None
    revised: datetime | None = field(default=None, compare=False)  # the date of its whole file
    is_exported: bool = field(default=False, compare=False)  # whether omoide wrote its time


@dataclass(frozen=True, slots=True)
class Passage:
    """A piece of plain text, as a file supplies it."""

    text: str
    title: str | None = None
    name: str | None = None
    line: int | None = None
    page: int | None = None  # from 1, in place of a line


@dataclass(frozen=True, slots=True)
class Skipped:
    """A unit of a file that is not worth keeping, such as an untranslated one."""

    reason: str


@dataclass(frozen=True, slots=True)
class Origin:
    """Where an entry came from. One that was typed in has no file."""

    file: str | None
    line: int | None
    page: int | None = None  # from 1, in place of a line

    def __str__(self) -> str:
        if self.file is None:
            return "added directly"
        if self.page is not None:
            return f"{self.file}, page {self.page}"
        return self.file if self.line is None else f"{self.file}:{self.line}"


@dataclass(frozen=True, slots=True)
class Entry:
    """A pair or a passage in a memory. Its id is never reused, and its text never changes.

    Attributes:
        id: Its number within its memory.
        source: A pair's source, or a passage's text.
        target: A pair's translation; empty for a passage.
        context: What tells a pair's sense, such as a `msgctxt`, or a passage's title.
        name: The identifier that its file or its caller gave it, such as a catalog key.
        time: When it was written or added, in UTC. Of two translations, the later is used.
        origin: The latest of the places that it came from.
        memory: The path of the memory that holds it, or "<references>".
    """

    id: int
    source: str
    target: str
    context: str | None
    name: str | None
    time: datetime
    origin: Origin
    memory: str

    def __hash__(self) -> int:
        return hash((self.id, self.memory))  # Quick, since batches hash thousands.

    @property
    def text(self) -> str:
        """A passage's text."""
        return self.source

    @property
    def is_reference(self) -> bool:
        """Whether it comes from a reference, and not from the user's own memories."""
        return self.memory == REFERENCES


@dataclass(frozen=True, slots=True)
class Conflict:
    """Two origins that translate a source differently. `target` is the one that is used."""

    source: str
    context: str | None
    target: str
    origin: str
    other_target: str
    other_origin: str


@dataclass(frozen=True, slots=True)
class Hit:
    """An entry that a retriever found."""

    entry: Entry
    score: float  # from 0 to 1
    rank: int = 0  # of its memory in the stack; 0 has priority
    is_reference: bool = False  # whether it is other software's text, and not the user's own
