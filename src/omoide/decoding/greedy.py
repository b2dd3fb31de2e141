"""Decoding one path for each input, greedy or sampled, with drafts from the memory."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from omoide.core.seams import Scores
from omoide.decoding.batch import Batch, compacted
from omoide.decoding.hypothesis import Choice, Hypothesis
from omoide.decoding.sampling import sample
from omoide.decoding.settings import Settings
from omoide.models.model import LanguageModel
from omoide.models.tensors import best_columns

DRAFT_LENGTH = 7
DRAFT_SHARE = 0.2  # A neighbour that gave less than this to its token seldom leads on.
QUIET_SHARE = 0.5


def greedy(batch: Batch, limits: Sequence[int], settings: Settings) -> list[Hypothesis]:
    """Write up to `limits[i]` tokens for input i."""
    *_, outputs = growing_outputs(batch, limits, settings)
    return [Hypothesis.of(output, batch.mixing) for output in outputs]


def growing_outputs(
    batch: Batch, limits: Sequence[int], settings: Settings
) -> Iterator[list[list[Choice]]]:
    """The same lists, one for each input, after each step."""
    end = batch.model.card.end
    outputs: list[list[Choice]] = [[] for _ in limits]
    draft: list[int] = []
    scores = batch.begin()
    while True:
        choices = _choose(batch, scores, settings, written=len(outputs[batch.inputs[0]]))
        if draft:
            outputs[batch.inputs[0]] += _verify(batch, draft, choices)
        else:
            for number, choice in zip(batch.inputs, choices, strict=True):
                outputs[number].append(choice)
        yield outputs

        going = [
            row
            for row, number in enumerate(batch.inputs)
            if outputs[number][-1].token != end and len(outputs[number]) < limits[number]
        ]
        if not going:
            return
        if len(going) < len(batch.inputs):
            batch.reorder(compacted(going), width=1)

        # A lone row leaves the cores waiting for weights, so further positions are nearly free.
        if settings.drafts and len(going) == 1:
            (number,) = batch.inputs
            draft, scores = _speculate(batch, outputs[number], limits[number], settings)
        else:
            scores = batch.advance([[outputs[number][-1].token] for number in batch.inputs])


def _choose(batch: Batch, scores: Scores, settings: Settings, written: int) -> list[Choice]:
    """One for each position of each row."""
    if settings.sampling is None:
        columns = best_columns(scores.log_probs)
    else:
        columns = sample(scores.log_probs, settings.sampling, batch.inputs, written)
    return batch.choose(scores, batch.arange(columns.numel()), columns.flatten())


def _speculate(
    batch: Batch, output: Sequence[Choice], limit: int, settings: Settings
) -> tuple[list[int], Scores]:
    """Advance the lone row by its last token and a draft: the memory's, or else the model's."""
    last, room = output[-1], limit - len(output) - 1
    draft = _draft(batch, last, room)
    if not draft and (ahead := min(room, _quiet_run(batch, output, settings))):
        return batch.run_ahead(last.token, ahead)
    return draft, batch.advance([[last.token, *draft]])


def _verify(batch: Batch, draft: Sequence[int], choices: Sequence[Choice]) -> Sequence[Choice]:
    """The choices before which the draft was right. The batch forgets the rest of it."""
    right = 0
    while right < len(draft) and choices[right].token == draft[right]:
        right += 1
    batch.rewind(len(draft) - right)
    return choices[: right + 1]


def _quiet_run(batch: Batch, output: Sequence[Choice], settings: Settings) -> int:
    """How far the model may run ahead: about as long as the memory has lately said little."""
    # A sliding window cannot be rewound across several steps.
    if batch.mixing is None or settings.sampling or isinstance(batch.model, LanguageModel):
        return 0
    latest = reversed(output[-DRAFT_LENGTH - 1 :])
    return max(0, len([*takewhile(lambda choice: choice.share < QUIET_SHARE, latest)]) - 1)


def _draft(batch: Batch, last: Choice, room: int) -> list[int]:
    """The tokens that follow the last one in the entry that gave it, short of the end token."""
    if batch.mixing is None or last.key is None or last.share < DRAFT_SHARE:
        return []
    following = batch.mixing.continuation(last.key, min(DRAFT_LENGTH, room))
    end = batch.model.card.end
    return following[: following.index(end)] if end in following else following
