"""Shares, and the outputs that a reviewer would read first."""

from collections.abc import Sequence

import numpy as np


def share(count: float, total: int) -> str:
    return f"{round(count, 1):g} of {total}" + (f" ({count / total:.1%})" if total else "")


def in_lowest_third(confidences: Sequence[float], is_bad: Sequence[bool]) -> float:
    """How many bad outputs the least confident third holds.

    Outputs that tie at its edge share the places left, so their order does not count.
    """
    values, places = np.asarray(confidences), len(confidences) // 3
    edge = np.sort(values)[places]
    below, tied = values < edge, values == edge
    weights = below + tied * (places - below.sum()) / tied.sum()
    return float(weights @ np.asarray(is_bad))
