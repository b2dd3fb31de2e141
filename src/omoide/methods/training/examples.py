"""A memory's entries as tokens for a model to predict, and some of them held out."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from omoide.core.entries import Entry
from omoide.core.errors import InputError
from omoide.memory.holdout import ONE_IN, essence
from omoide.memory.memory import Memory
from omoide.models.model import LanguageModel, Model
from omoide.search.datastore.keys import longest_entry, tokenise_pair
from omoide.text.checks.masking import mask_pair

LONGEST_STRETCH = 512  # tokens of a passage that are read together
HELD_OUT_TOKENS = 3000
_RUNS = 8  # of neighbouring entries, among those held out

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Text:
    """An entry's tokens. A passage is a target with no source."""

    source: list[int]
    target: list[int]  # with the end token
    entry: Entry | None = field(default=None, compare=False)  # if it is a pair


@dataclass(frozen=True, slots=True)
class Example:
    """A stretch of a text's target."""

    text: Text
    first: int
    last: int
    domain: int  # the place of its memory…
    place: int  # …and of its text there

    @property
    def target(self) -> list[int]:
        return self.text.target[self.first : self.last]

    @property
    def length(self) -> int:
        return len(self.text.source) + self.last - self.first

    def given(self, model: Model) -> list[int]:
        """What the decoder reads before it predicts the stretch."""
        return [*model.prompt.decoder_start, *self.text.target[max(self.first - 1, 0) : self.first]]


def texts_of(model: Model, entries: Iterable[Entry], raw: bool = False) -> list[Text]:
    """The entries as the model meets them in use."""
    if isinstance(model, LanguageModel):
        return [Text([], [*model.tokenizer.plain(each.text), model.card.end]) for each in entries]
    texts = []
    for entry in entries:
        pair = entry.source, entry.target
        sides = tokenise_pair(model, *(pair if raw else mask_pair(*pair, model.tokenizer.writes)))
        texts.append(Text(model.known(sides[0]), model.known(sides[1]), entry))
    return texts


def examples_of(model: Model, texts: Sequence[Text], domain: int = 0) -> list[Example]:
    """Long passages in stretches, and the pairs that are short enough."""
    examples = [
        Example(text, first, last, domain, place)
        for place, text in enumerate(texts)
        for first, last in _stretches(model, text)
    ]
    if not isinstance(model, LanguageModel) and len(examples) < len(texts):
        notice = "%s of %s pairs are too long for %s, and are left out."
        counts = f"{len(texts) - len(examples):,}", f"{len(texts):,}"
        logging.getLogger(__name__).warning(notice, *counts, model.name)
    return examples


def _stretches(model: Model, text: Text) -> Iterator[tuple[int, int]]:
    sources, targets = len(text.source), len(text.target)
    if isinstance(model, LanguageModel):
        size = min(LONGEST_STRETCH, model.longest_output)
        # With no start token, nothing predicts a text's first token.
        for first in range(0 if model.prompt.decoder_start else 1, targets, size):
            yield first, min(first + size, targets)
        return
    if max(sources, targets) <= longest_entry(model):
        yield 0, targets


def divided(
    memories: Sequence[Memory],
    dev: Memory | None,
    read: Callable[[Sequence[Entry]], list[Item]],
    length: Callable[[Item], int],
    held_length: int = HELD_OUT_TOKENS,
) -> tuple[list[list[Item]], list[list[Item]]]:
    """Each memory's texts for training, and for development. Given ones count as the first's."""
    training, development = [], []
    for memory in memories:
        texts = read(entries := list(memory))
        if dev is None:
            texts, held = held_out(entries, texts, held_length // len(memories), length)
            if not held:
                raise InputError(
                    f"The memory {memory.path} is too small to hold entries out, which takes "
                    f"{ONE_IN} distinct ones; add entries, or pass ‹dev› with a file of others."
                )
            development.append(held)
        training.append(texts)
    return training, development or [read(list(dev or ()))]


def held_out(
    entries: Sequence[Entry],
    texts: Sequence[Item],
    tokens: int = HELD_OUT_TOKENS,
    length: Callable[[Any], int] = lambda text: len(text.target),
) -> tuple[list[Item], list[Item]]:
    """The texts that remain, and up to a tenth that are held out; none if there are too few.

    They are held out in a few runs, since a passage gives its neighbours away, and their
    duplicates go to neither side.
    """
    if len(texts) < ONE_IN:
        return list(texts), []
    mean_length = max(1, sum(map(length, texts)) / len(texts))
    count = max(1, min(len(texts) // ONE_IN, round(tokens / mean_length)))
    runs = min(_RUNS, count)
    ends = [len(texts) * run // runs for run in range(1, runs + 1)]
    places = [place for end in ends for place in range(end - count // runs, end)]
    keys = [essence(entry.source) if entry.target else entry.text for entry in entries]
    hidden = {keys[place] for place in places}
    remaining = [text for key, text in zip(keys, texts, strict=True) if key not in hidden]
    return (remaining, [texts[place] for place in places]) if remaining else (list(texts), [])
