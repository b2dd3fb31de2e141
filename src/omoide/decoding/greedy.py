"""Greedy decoding and sampling, with speculative decoding for a batch's last row.

A draft is copied from the entry that gave the last token. Where the memory has had little weight,
the model drafts alone, which saves searches. Drafts are verified, so they never change the output.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from omoide.core.seams import Scores
from omoide.decoding.batch import Batch, compacted
from omoide.decoding.hypothesis import Hypothesis, TokenChoice
from omoide.decoding.sampling import sample
from omoide.decoding.settings import Settings
from omoide.models.model import LanguageModel
from omoide.models.tensors import best_columns

DRAFT_LENGTH = 7
MIN_DRAFT_WEIGHT = 0.2  # With a lower neighbour weight, an entry's next tokens are seldom right.
LOW_WEIGHT = 0.5  # Below this neighbour weight, the model decides the token.


def greedy(batch: Batch, limits: Sequence[int], settings: Settings) -> list[Hypothesis]:
    """Write up to `limits[i]` tokens for input i."""
    *_, outputs = growing_outputs(batch, limits, settings)
    return [Hypothesis.of(output, batch.mixing) for output in outputs]


def growing_outputs(
    batch: Batch, limits: Sequence[int], settings: Settings
) -> Iterator[list[list[TokenChoice]]]:
    """Yield each input's output so far after every step. The lists grow in place."""
    end = batch.model.info.end
    outputs: list[list[TokenChoice]] = [[] for _ in limits]
    draft: list[int] = []
    scores = batch.prefill()
    while True:
        choices = _choose(batch, scores, settings, written=len(outputs[batch.inputs[0]]))
        if draft:
            outputs[batch.inputs[0]] += _verify(batch, draft, choices)
        else:
            for number, choice in zip(batch.inputs, choices, strict=True):
                outputs[number].append(choice)
        yield outputs

        unfinished = [
            row
            for row, number in enumerate(batch.inputs)
            if outputs[number][-1].token != end and len(outputs[number]) < limits[number]
        ]
        if not unfinished:
            return
        if len(unfinished) < len(batch.inputs):
            batch.reorder(compacted(unfinished), width=1)

        # A single row is bound by memory bandwidth, so further positions are nearly free.
        if settings.drafts and len(unfinished) == 1:
            (number,) = batch.inputs
            draft, scores = _speculate(batch, outputs[number], limits[number], settings)
        else:
            scores = batch.decode_step([[outputs[number][-1].token] for number in batch.inputs])


def _choose(batch: Batch, scores: Scores, settings: Settings, written: int) -> list[TokenChoice]:
    """Choose a token for each position of each row."""
    if settings.sampling is None:
        columns = best_columns(scores.log_probs)
    else:
        columns = sample(scores.log_probs, settings.sampling, batch.inputs, written)
    return batch.choose(scores, batch.arange(columns.numel()), columns.flatten())


def _speculate(
    batch: Batch, output: Sequence[TokenChoice], limit: int, settings: Settings
) -> tuple[list[int], Scores]:
    """Feed the only row its last token and a draft: the memory's, or else the model's."""
    last, room = output[-1], limit - len(output) - 1
    draft = _memory_draft(batch, last, room)
    if not draft and (length := min(room, _model_draft_length(batch, output, settings))):
        return batch.draft_with_model(last.token, length)
    return draft, batch.decode_step([[last.token, *draft]])


def _verify(
    batch: Batch, draft: Sequence[int], choices: Sequence[TokenChoice]
) -> Sequence[TokenChoice]:
    """Accept choices up to the first that differs from the draft, and rewind the rest."""
    accepted = 0
    while accepted < len(draft) and choices[accepted].token == draft[accepted]:
        accepted += 1
    batch.rewind(len(draft) - accepted)
    return choices[: accepted + 1]


def _model_draft_length(batch: Batch, output: Sequence[TokenChoice], settings: Settings) -> int:
    """Draft about as many tokens as have lately had a low neighbour weight."""
    # A sliding window cannot be rewound across several steps.
    if batch.mixing is None or settings.sampling or isinstance(batch.model, LanguageModel):
        return 0
    latest = reversed(output[-DRAFT_LENGTH - 1 :])
    low = list(takewhile(lambda choice: choice.neighbour_weight < LOW_WEIGHT, latest))
    return max(0, len(low) - 1)


def _memory_draft(batch: Batch, last: TokenChoice, room: int) -> list[int]:
    """The tokens that follow the last one in the entry that gave it, without the end token."""
    if batch.mixing is None or last.key is None or last.neighbour_weight < MIN_DRAFT_WEIGHT:
        return []
    following = batch.mixing.continuation(last.key, min(DRAFT_LENGTH, room))
    end = batch.model.info.end
    return following[: following.index(end)] if end in following else following
