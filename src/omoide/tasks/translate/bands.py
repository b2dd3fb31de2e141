"""Bands of fuzzy score, as CAT tools report them."""

from bisect import bisect

BAND_FLOORS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
BAND_NAMES = ("0-49", "50-59", "60-69", "70-79", "80-89", "90-99", "100")


def band_name(score: float) -> str:
    return BAND_NAMES[bisect(BAND_FLOORS, score) - 1]
