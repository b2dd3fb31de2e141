"""`fuzzy`: the closest entry's target, unchanged. It is the baseline that a model must beat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from omoide.methods.translation.backend import Effort, Generated, MaskedSegment
from omoide.text.checks.faults import Attempt, Fault
from omoide.text.traced import Traced

_NO_ENTRY = Fault("dropped", "No entry shares a word with this text, so it is unchanged.")


@dataclass(frozen=True)
class Fuzzy:
    """A backend that needs no model."""

    writes_text: ClassVar[bool] = False
    uses_memory: ClassVar[bool] = True

    def generate(self, segments: Sequence[MaskedSegment], effort: Effort) -> list[list[Generated]]:
        return [[_closest(segment)] for segment in segments]

    def index(self) -> int:
        return 0


def _closest(segment: MaskedSegment) -> Generated:
    if not (hits := segment.hits()):
        return Generated(Attempt(segment.masked, Traced.of(segment.text)), faults=(_NO_ENTRY,))
    entry = hits[0].entry
    return Generated(Attempt(segment.masked, Traced.of(entry.target.strip(), entry)))
