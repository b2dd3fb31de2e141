"""Checks of a method's options."""

import math
from collections.abc import Collection

from omoide.core.errors import InputError


def at_least(lowest: float, **options: float) -> None:
    for name, value in options.items():
        if not lowest <= value < math.inf:
            raise InputError(f"The option {name} is {value}; choose {lowest:g} or more.")


def between(lowest: float, highest: float, **options: float) -> None:
    for name, value in options.items():
        if not lowest <= value <= highest:
            raise InputError(f"The option {name} is {value}; choose from {lowest} to {highest}.")


def one_of(choices: Collection[object], **options: object) -> None:
    for name, value in options.items():
        if value not in choices:
            listed = ", ".join(map(str, choices))
            raise InputError(f"The option {name} is {value!r}; choose from {listed}.")
