"""All the segmentations of a batch of texts, as edges between the gaps of their characters.

    A₀ = 0,    A_k = logsumexp over j = k − m … k − 1 of (A_j + s(j, k))

`scores[row, j, l]` is s(j, j + l + 1). The only loops are over positions and piece lengths.
"""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor

NO_EDGE = -1
IMPOSSIBLE = -1e9  # A logsumexp over nothing but −∞ has no gradient.


class Trie:
    """Finds every subword in a batch of texts at once. A character is given by its own token id."""

    def __init__(self, pieces: Mapping[str, int]) -> None:
        self._longest, self._base = max(map(len, pieces)), max(pieces.values()) + 1
        prefixes = sorted({each[:end] for each in pieces for end in range(len(each) + 1)})
        nodes = {prefix: node for node, prefix in enumerate(prefixes)}  # The root is 0.
        steps = sorted(
            (
                nodes[each[:-1]] * self._base + pieces[each[-1]],
                nodes[each],
                pieces.get(each, NO_EDGE),
            )
            for each in prefixes[1:]
        )
        self._table = torch.tensor(steps).T.contiguous()

    def edges(self, characters: Tensor) -> Tensor:
        """[rows, length] → [rows, length, m]: the piece of each start and length, or NO_EDGE."""
        keys, children, pieces = self._table.to(characters.device)
        ahead = torch.nn.functional.pad(characters, (0, self._longest), value=NO_EDGE)
        nodes, found = torch.zeros_like(characters), []
        for offset in range(self._longest):
            following = ahead[:, offset : offset + characters.shape[1]]
            wanted = nodes * self._base + following
            places = torch.searchsorted(keys, wanted).clamp(max=len(keys) - 1)
            goes_on = (keys[places] == wanted) & (following >= 0)
            nodes = children[places].where(goes_on, -1)
            found.append(pieces[places].where(goes_on, NO_EDGE))
        # Any character is a piece, if only the unknown one, so there is always a path.
        return torch.stack([characters, *found[1:]], -1)


def log_marginal(scores: Tensor, lengths: Tensor) -> Tensor:
    """[rows]: A_T, the log of the sum over all paths."""
    totals = _forward(scores, lambda paths: paths.logsumexp(-1))
    return totals.gather(1, lengths[:, None])[:, 0]


def best_ends(scores: Tensor, lengths: Tensor) -> Tensor:
    """[rows, length + 1]: whether a piece of the most probable path ends after k characters."""
    sizes = [torch.zeros_like(lengths)]  # of the best last piece, at each k

    def best(paths: Tensor) -> Tensor:
        values, places = paths.max(-1)
        sizes.append(places + 1)
        return values

    _forward(scores, best)
    back, place = torch.stack(sizes, 1), lengths[:, None]
    ends = torch.zeros_like(back, dtype=torch.bool)
    for _ in range(scores.shape[1]):
        ends.scatter_(1, place, place > 0)
        place = place - back.gather(1, place)
    return ends


def _forward(scores: Tensor, total: Callable[[Tensor], Tensor]) -> Tensor:
    """The forward variables A, as [rows, length + 1], where `total` reduces over incoming edges."""
    rows, length, longest = scores.shape
    sizes = torch.arange(longest, device=scores.device)
    starts = torch.arange(length, device=scores.device)[:, None] - sizes
    arriving = scores[:, starts.clamp(min=0), sizes].masked_fill(starts < 0, IMPOSSIBLE)
    recent, totals = scores.new_zeros(rows, longest), [scores.new_zeros(rows)]
    for edges in arriving.unbind(1):  # `recent` is A_{k−1} … A_{k−m}.
        totals.append(total(recent + edges))
        recent = torch.cat([totals[-1][:, None], recent[:, :-1]], 1)
    return torch.stack(totals, 1)
