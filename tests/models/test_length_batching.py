import pytest

from omoide.models.length_batching import longest_first


@pytest.mark.parametrize(
    ("lengths", "room", "batches"),
    [
        ([], 8, []),
        ([2, 4, 1, 3, 2], 8, [[3, 1], [2, 0, 4]]),
        ([20, 1, 9], 8, [[0], [2], [1]]),
        ([0, 0, 0], 2, [[1, 2], [0]]),
    ],
)
def test_batches_are_filled_from_the_longest_row(lengths, room, batches):
    assert list(longest_first(lengths, room)) == batches


def test_a_batch_has_no_more_rows_than_allowed():
    assert list(longest_first([1, 2, 3], 100, rows=2)) == [[1, 2], [0]]
