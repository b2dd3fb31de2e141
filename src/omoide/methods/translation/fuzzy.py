"""`fuzzy`: the closest entry's target, unchanged. It is the control that a model must beat."""

from collections.abc import Sequence
from dataclasses import dataclass

from omoide.core.entries import Hit
from omoide.text.checks.faults import Checked, Fault
from omoide.text.traced import Traced


@dataclass(frozen=True)
class Fuzzy:
    def offer(self, text: str, hits: Sequence[Hit]) -> Checked:
        if not hits:
            fault = Fault("dropped", "No entry shares a word with this text, so it is unchanged.")
            return Checked(Traced.of(text), (fault,))
        return Checked(Traced.of(hits[0].entry.target.strip(), hits[0].entry))
