"""Targets of entries as a part of an encoder's input."""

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
    """Every model has an end token, and no text spells it."""
    return model.card.end


def text_part(model: Model, target: Sequence[int]) -> slice:
    """Of a target's tokens, those between any start token and the end token."""
    return slice(len(model.card.target_prefix), len(target) - 1)


def appended(query: Query, shown: Sequence[AppendedTarget], between: int, room: int) -> Query:
    """The query with each target after a separator. It is the targets that are cut to fit."""
    tokens, tags, examples = list(query.tokens), [SOURCE] * len(query.tokens), []
    for each in shown:
        if (length := min(len(each.tokens), room - len(tokens) - 1)) > 0:
            tokens += [between, *each.tokens[:length]]
            tags += [UNRELATED, *each.tags, *[UNRELATED] * length][: 1 + length]
            examples.append(each.entry)
    return replace(query, augmented=tokens, tags=tags, examples=examples)
