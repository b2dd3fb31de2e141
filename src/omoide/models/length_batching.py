"""Batches of rows of similar length, which need little padding."""

from collections.abc import Iterator, Sequence


def longest_first(lengths: Sequence[int], room: int) -> Iterator[list[int]]:
    """The rows' places. A batch ends in its longest; padded, it fits in `room` or has one row."""
    waiting = sorted(range(len(lengths)), key=lengths.__getitem__)
    while waiting:
        batch = waiting[-max(1, room // max(1, lengths[waiting[-1]])) :]
        del waiting[-len(batch) :]
        yield batch
