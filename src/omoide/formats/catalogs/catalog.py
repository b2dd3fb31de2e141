"""What every format offers to the task that fills it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from omoide.core.entries import Pair, Sides
from omoide.core.results import Request


class UnwritableError(ValueError):
    """A translation that its file cannot hold. The message is the unit's warning."""


@dataclass(frozen=True, slots=True)
class Form:
    """A text to translate. `check` raises UnwritableError for a translation that does not fit."""

    request: Request
    name: str = ""  # of a plural form: "few" or "2"
    check: Callable[[str], object] = str


@dataclass(frozen=True, slots=True, eq=False)
class Unit:
    """What is filled as a whole or not at all: a text, or the missing forms of a plural."""

    forms: tuple[Form, ...]
    line: int  # in the input
    key: str | None = None
    syntaxes: tuple[str, ...] = ()  # gettext's format flags
    needs_review: bool = False  # even after an exact match
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Fill:
    texts: Mapping[str, str]  # by the name of the form
    approved: bool

    @property
    def text(self) -> str:
        return self.texts[""]


Fills = Mapping[Unit, Fill]


class Catalog(Protocol):
    """Made from the input's path, and from the output's where that holds earlier work."""

    def languages(self) -> tuple[Sides, Sides]:
        """What the input and the earlier output say of the languages."""

    def pairs(self) -> Iterable[Pair]:
        """The translations that people have approved."""

    def units(self, language: str) -> Sequence[Unit]:
        """What is to be translated into the language. It is asked once, before `render`."""

    def render(self, fills: Fills) -> bytes:
        """The output, in which the units without a fill are left open."""
