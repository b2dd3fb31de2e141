"""The range of a confidence, and how it is shown."""

import math

HIGHEST_ESTIMATE = 0.99  # Only an exact match has 1.


def two_digits(confidence: float) -> float:
    """Round down, so that no confidence seems to reach a minimum that it is under."""
    return math.floor(round(confidence * 100, 6)) / 100


def shown(confidence: float) -> str:
    return f"{two_digits(confidence):.2f}"
