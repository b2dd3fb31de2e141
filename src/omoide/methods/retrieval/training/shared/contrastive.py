"""The loss of `ict` and `dpr`."""

from collections.abc import Sequence

import torch
from torch import Tensor


def contrastive_loss(scores: Tensor, rights: Sequence[int], places: Sequence[int]) -> Tensor:
    """−mean_i log softmax_j(scores[i, j])[rights[i]], from scores [queries, passages].

    `places` say which passage each column is. Another copy of the right one is no negative.
    """
    right, owners = (torch.tensor(each, device=scores.device) for each in (rights, places))
    columns = torch.arange(len(places), device=scores.device)
    is_copy = (owners == owners[right, None]) & (columns != right[:, None])
    return torch.nn.functional.cross_entropy(scores.masked_fill(is_copy, -torch.inf), right)
