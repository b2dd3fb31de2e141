"""How long a run lasts, and how fast it learns."""

import math
from dataclasses import dataclass, replace

from omoide.core.errors import InputError

DEFAULT_MINUTES = 10.0
DEFAULT_PASSES = 3  # More would teach a small memory by heart.
WARM_UP = 10  # steps
SCRATCH_PASSES = 40
SCRATCH_WARM_UP = 0.08  # of the run, since random weights take large steps badly


@dataclass(frozen=True)
class Schedule:
    """A run ends at whichever limit comes first."""

    minutes: float | None = None
    steps: int | None = None
    seed: int = 0
    learning_rate: float | None = None
    accumulate: int = 1  # batches a step
    from_scratch: bool = False

    def __post_init__(self) -> None:
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise InputError(f"The time is {self.minutes} minutes; choose more than 0.")
        if self.steps is not None and self.steps < 1:
            raise InputError(f"The number of steps is {self.steps}; choose 1 or more.")
        if self.learning_rate is not None and not 0 < self.learning_rate < math.inf:
            raise InputError(f"The learning rate is {self.learning_rate}; choose one above 0.")
        if self.accumulate < 1:
            raise InputError(f"A step has {self.accumulate} batches; accumulate 1 or more.")

    def limited(self, steps_a_pass: int) -> "Schedule":
        if self.minutes or self.steps:
            return self
        batches = (SCRATCH_PASSES if self.from_scratch else DEFAULT_PASSES) * steps_a_pass
        return replace(self, minutes=DEFAULT_MINUTES, steps=math.ceil(batches / self.accumulate))

    def done(self, step: int, seconds: float) -> float:
        """The part of the run that has passed."""
        by_steps = step / (self.steps or math.inf)
        return min(1.0, max(by_steps, seconds / 60 / (self.minutes or math.inf)))

    def pace(self, step: int, done: float) -> float:
        """The share of the learning rate: a short rise, and a linear fall to 0."""
        slow_rise = 1 / WARM_UP + done / SCRATCH_WARM_UP if self.from_scratch else 1.0
        return min(1.0, (step + 1) / WARM_UP, slow_rise) * (1 - done)
