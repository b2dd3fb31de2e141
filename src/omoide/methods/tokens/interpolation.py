"""p(y) = λ · p_neighbours(y) + (1 − λ) · p_model(y), which the kNN methods share."""

import torch
from torch import Tensor

from omoide.core.seams import CHARACTERS, Neighbours, Scores
from omoide.models.tensors import large_empty


def interpolate(log_probs: Tensor, neighbours: Neighbours, shares: Tensor, trust: Tensor) -> Scores:
    """Mix in the neighbours' `shares` [rows, n, k], with λ = `trust` [rows, n, 1].

    Only the columns of the neighbours' tokens are computed apart: nothing is k × vocabulary.
    """
    *outer, vocabulary = log_probs.shape
    tokens = neighbours.tokens
    weights = shares * trust
    mixed = large_empty(*outer, vocabulary + tokens.shape[-1], device=log_probs.device)
    torch.add(log_probs, torch.log1p(-trust), out=mixed[..., :vocabulary])
    mixed[..., vocabulary:] = -torch.inf

    alike = tokens[..., :, None] == tokens[..., None, :]  # [rows, n, k, k]
    first_alike = alike.byte().argmax(-1)
    columns = torch.where(tokens < CHARACTERS, tokens, vocabulary + first_alike)
    totals = (alike * weights[..., None, :]).sum(-1)
    mixed.scatter_(-1, columns, torch.logaddexp(mixed.gather(-1, columns), totals.log()))
    return Scores(mixed, neighbours, weights, spare_columns=tokens.shape[-1])
