"""Appends the targets of retrieved entries to the encoder's input."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from omoide.core.entries import Entry
from omoide.core.seams import Query
from omoide.models.model import Model

SOURCE, RELATED, UNRELATED, BY_MEANING = range(4)  # the tags S, T, R and E


class AppendedTarget(NamedTuple):
    entry: Entry
    tokens: Sequence[int]
    tags: Sequence[int] = ()  # Where they run out, tokens are unrelated.


def separator(model: Model) -> int:
    """The end token serves as the separator: every model has one, and no text contains it."""
    return model.info.end


def text_part(model: Model, target: Sequence[int]) -> slice:
    """The slice of a target's tokens between any start token and the end token."""
    return slice(len(model.info.target_prefix), len(target) - 1)


def appended(query: Query, shown: Sequence[AppendedTarget], between: int, room: int) -> Query:
    """Append each target to the query after a separator. Targets are truncated to fit `room`."""
    tokens, tags, examples = list(query.tokens), [SOURCE] * len(query.tokens), []
    for each in shown:
        if (length := min(len(each.tokens), room - len(tokens) - 1)) > 0:
            tokens += [between, *each.tokens[:length]]
            tags += [UNRELATED, *each.tags, *[UNRELATED] * length][: 1 + length]
            examples.append(each.entry)
    return replace(query, augmented=tokens, tags=tags, examples=examples)
