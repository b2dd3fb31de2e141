"""Batches of rows of similar length, which need little padding."""

from collections.abc import Iterator, Sequence
from sys import maxsize


def longest_first(lengths: Sequence[int], tokens: int, rows: int = maxsize) -> Iterator[list[int]]:
    """Yield the indices of at most `rows` rows that fit in `tokens` when padded, or of one row."""
    waiting = sorted(range(len(lengths)), key=lengths.__getitem__)
    while waiting:
        batch = waiting[-max(1, min(rows, tokens // max(1, lengths[waiting[-1]]))) :]
        del waiting[-len(batch) :]
        yield batch
