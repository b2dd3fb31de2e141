"""Constraints on the next token. They are like transformers' logits processors."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from omoide.core.seams import Query, Scores
from omoide.models.model import Model


@dataclass(frozen=True)
class GenerationRules:
    """Applies the checkpoint's generation config, as transformers' `generate` would."""

    model: Model
    limits: Sequence[int]
    beam: int

    def __call__(self, scores: Scores, output: Tensor, inputs: Sequence[int]) -> None:
        info, start = self.model.info, self.model.prompt.decoder_start
        generation, n = info.generation, scores.log_probs.shape[1]
        if generation.banned:
            scores.log_probs[..., generation.banned] = -torch.inf
        for position, length in enumerate(range(output.shape[1] - n + 1, output.shape[1] + 1)):
            if len(start) + length < generation.min_length:
                scores.log_probs[:, position, info.end] = -torch.inf
            for row, number in enumerate(inputs):
                if generation.no_repeat_ngram:
                    written = start + self.model.readable(output[row, :length]).tolist()
                    repeats = _repeats(written, generation.no_repeat_ngram)
                    scores.log_probs[row, position, repeats] = -torch.inf
                if generation.forces_end and length == self.limits[number] - 1:
                    scores.log_probs[row, position] = -torch.inf
                    scores.log_probs[row, position, info.end] = 0
        if generation.renormalises and self.beam > 1:
            scores.log_probs.copy_(scores.log_probs.log_softmax(-1))


def _repeats(written: list[int], size: int) -> list[int]:
    """The tokens that would complete an n-gram for the second time."""
    tail = written[len(written) - size + 1 :]
    grams = (written[start : start + size] for start in range(len(written) - size + 1))
    return [gram[-1] for gram in grams if gram[:-1] == tail]


class TextOnly:
    """Bans padding, sentinels and language tokens, and an empty output."""

    def __init__(self, model: Model) -> None:
        info = model.info
        allowed = {info.end, info.unknown, *info.target_prefix}
        banned = [t for t in info.specials if t not in allowed and t < info.vocabulary]
        self._banned = torch.tensor(banned, dtype=torch.int64, device=model.engine.device)
        self._end = info.end

    def __call__(self, scores: Scores, output: Tensor, inputs: Sequence[int]) -> None:
        scores.log_probs.index_fill_(-1, self._banned, -torch.inf)
        if output.shape[1] == 0:
            scores.log_probs[..., self._end] = -torch.inf


class OneLine:
    """Ends the output at a line break, since what a chat model adds there is no translation."""

    def __init__(self, model: Model) -> None:
        breaks = model.tokenizer.line_breaks
        self._breaks = torch.tensor(breaks, dtype=torch.int64, device=model.engine.device)
        self._end = model.info.end

    def __call__(self, scores: Scores, output: Tensor, inputs: Sequence[int]) -> None:
        if output.shape[1] == 0:
            scores.log_probs.index_fill_(-1, self._breaks, -torch.inf)
            return
        is_over = (output[:, -scores.log_probs.shape[1] :, None] == self._breaks).any(-1)
        scores.log_probs.masked_fill_(is_over[..., None], -torch.inf)
        scores.log_probs[..., self._end].masked_fill_(is_over, 0)


@dataclass(frozen=True)
class BannedRuns:
    """Bans the token that would complete one of an input's banned runs, as `bad_words_ids` does."""

    runs: Sequence[Sequence[Sequence[int]]]  # for each input

    def __call__(self, scores: Scores, output: Tensor, inputs: Sequence[int]) -> None:
        n, banned = scores.log_probs.shape[1], []
        for row, (number, written) in enumerate(zip(inputs, output.tolist(), strict=True)):
            for position, end in enumerate(range(len(written) - n + 1, len(written) + 1)):
                banned += [
                    (row, position, last)
                    for *start, last in self.runs[number]
                    if written[max(0, end - len(start)) : end] == start
                ]
        if banned:
            scores.log_probs[tuple(zip(*banned, strict=True))] = -torch.inf


class LexicalPenalty:
    """Constrained beam search, under each query's `cost` of the constraints that are unmet.

    Only the likeliest tokens and those of a mask token are scored; the rest are banned. A token
    gains what it takes off the cost. A beam starts at minus the whole cost, so one that meets every
    constraint ends at its own log-probability.
    """

    CANDIDATES = 12

    def __init__(self, model: Model, queries: Sequence[Query]) -> None:
        self._model = model
        self._costs = [query.cost or (lambda text, is_whole: 0.0) for query in queries]
        spelling = [token for n in range(10) for token in model.tokenizer.target(f"a %{n}")[1:]]
        self._always = sorted({t for t in spelling if t < model.info.vocabulary} | {model.info.end})

    def starting_scores(self) -> list[float]:
        return [-cost("", False) for cost in self._costs]

    def __call__(self, scores: Scores, output: Tensor, inputs: Sequence[int]) -> None:
        info, text_of = self._model.info, self._model.tokenizer.text_of
        log_probs = scores.log_probs[:, 0]
        likeliest = log_probs.topk(min(self.CANDIDATES, log_probs.shape[1])).indices
        columns = torch.cat([likeliest, likeliest.new_tensor([self._always] * len(inputs))], 1)
        tokens = columns
        if scores.neighbours is not None:
            beyond = scores.neighbours.tokens[:, 0].gather(1, (columns - info.vocabulary).relu())
            tokens = columns.where(columns < info.vocabulary, beyond)
        gains = []
        for number, written, candidates in zip(
            inputs, output.tolist(), tokens.tolist(), strict=True
        ):
            cost, text = self._costs[number], "".join(map(text_of, written))
            before = min(cost(text, False), 1e9)  # A pruned beam may still fill a row.
            gains.append([before - cost(text + text_of(t), t == info.end) for t in candidates])
        rescored = log_probs.gather(1, columns) + log_probs.new_tensor(gains)
        log_probs.fill_(-torch.inf).scatter_(1, columns, rescored)
