"""Forced decoding: scoring given outputs as if the model and its mixer had written them."""

from collections.abc import Sequence

import torch

from omoide.core.seams import Scores
from omoide.decoding.batch import Batch, compacted
from omoide.decoding.hypothesis import Hypothesis, TokenChoice
from omoide.models.tensors import padded

POSITIONS = 8  # of a step, each of which has a score for every token of the vocabulary


def force(batch: Batch, outputs: Sequence[Sequence[int]]) -> list[Hypothesis]:
    choices: list[list[TokenChoice]] = [[] for _ in outputs]
    tokens, done = padded(outputs, batch.model.info.end), 0
    scores = batch.prefill()
    while True:
        n = scores.log_probs.shape[1]
        wanted = tokens[batch.inputs, done : done + n].to(scores.log_probs.device)
        columns = _columns(batch, scores, wanted).flatten()
        chosen = batch.choose(scores, batch.arange(len(columns)), columns)
        for row, number in enumerate(batch.inputs):
            choices[number] += chosen[row * n : (row + 1) * n][: len(outputs[number]) - done]
        done += n
        unfinished = [row for row, number in enumerate(batch.inputs) if len(outputs[number]) > done]
        if not unfinished:
            return [Hypothesis.of(each, batch.mixing) for each in choices]
        if len(unfinished) < len(batch.inputs):
            batch.reorder(compacted(unfinished), width=1)
        scores = batch.decode_step(tokens[batch.inputs, done - 1 : -1][:, :POSITIONS].tolist())


def _columns(batch: Batch, scores: Scores, tokens: torch.Tensor) -> torch.Tensor:
    """A character that the vocabulary lacks has a neighbour's column, or the unknown token's."""
    columns = batch.model.readable(tokens)
    if scores.neighbours is None or not scores.spare_columns:
        return columns
    offered = (scores.neighbours.tokens == tokens[..., None]) & (columns != tokens)[..., None]
    spare = scores.log_probs.shape[-1] - scores.spare_columns + offered.byte().argmax(-1)
    return spare.where(offered.any(-1), columns)
