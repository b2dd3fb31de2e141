"""What a glossary needs to know of a verb of the target language."""

from typing import NamedTuple, Protocol

from omoide.text.verbs.english import Clause, Use


class Wording(NamedTuple):
    """A verb as it is written into an English source, for the model to copy."""

    in_place: str  # of the English verb
    at_end: str = ""  # of its clause


class Verb(Protocol):
    @classmethod
    def of(cls, target: str) -> "Verb | None":
        """The verb whose infinitive a text has the shape of, if any."""

    @classmethod
    def is_instruction(cls, output: str) -> bool:
        """Whether an output is an imperative, or an infinitive that stands for one."""

    def is_in(self, output: str) -> bool:
        """Whether an output has it in any form."""

    def is_misused(self, output: str, use: Use) -> bool:
        """Whether an output has its infinitive where the grammar needs another form."""

    def wordings(self, use: Use, clause: Clause) -> list[Wording]:
        """The ways to say it there, the best first."""
