"""A memory's entries as tokenised training examples."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from omoide.core.entries import Entry
from omoide.models.model import LanguageModel, Model
from omoide.search.datastore.keys import longest_entry, tokenise_pair
from omoide.text.checks.masking import mask_pair

LONGEST_SEQUENCE = 512  # tokens of a passage that are read together


@dataclass(frozen=True, slots=True)
class TokenisedEntry:
    """An entry's tokens. A passage is a target with no source."""

    source: list[int]
    target: list[int]  # with the end token
    entry: Entry | None = field(default=None, compare=False)  # if it is a pair


@dataclass(frozen=True, slots=True)
class TrainingExample:
    """The tokens from `first` to `last` of an entry's target, which the model must predict."""

    text: TokenisedEntry
    first: int
    last: int
    domain: int  # the index of its memory
    place: int  # the index of its text in that memory

    @property
    def target(self) -> list[int]:
        return self.text.target[self.first : self.last]

    @property
    def length(self) -> int:
        return len(self.text.source) + self.last - self.first

    def given(self, model: Model) -> list[int]:
        """The tokens that the decoder reads before it predicts this example."""
        return [*model.prompt.decoder_start, *self.text.target[max(self.first - 1, 0) : self.first]]


def tokenise_entries(
    model: Model, entries: Iterable[Entry], raw: bool = False
) -> list[TokenisedEntry]:
    """Tokenise entries as at inference, with placeholders masked unless `raw`."""
    if isinstance(model, LanguageModel):
        passages = (model.tokenizer.plain(each.text) for each in entries)
        return [TokenisedEntry([], [*tokens, model.info.end]) for tokens in passages]
    texts = []
    for entry in entries:
        pair = entry.source, entry.target
        sides = tokenise_pair(model, *(pair if raw else mask_pair(*pair, model.tokenizer.writes)))
        texts.append(TokenisedEntry(model.known(sides[0]), model.known(sides[1]), entry))
    return texts


def training_examples(
    model: Model, texts: Sequence[TokenisedEntry], domain: int = 0
) -> list[TrainingExample]:
    """Cut long passages into several examples, and leave out pairs that are too long."""
    examples = [
        TrainingExample(text, first, last, domain, place)
        for place, text in enumerate(texts)
        for first, last in _sequences(model, text)
    ]
    if not isinstance(model, LanguageModel) and len(examples) < len(texts):
        notice = "%s of %s pairs are too long for %s, and are left out."
        counts = f"{len(texts) - len(examples):,}", f"{len(texts):,}"
        logging.getLogger(__name__).warning(notice, *counts, model.name)
    return examples


def _sequences(model: Model, text: TokenisedEntry) -> Iterator[tuple[int, int]]:
    sources, targets = len(text.source), len(text.target)
    if isinstance(model, LanguageModel):
        size = min(LONGEST_SEQUENCE, model.longest_output)
        # With no start token, nothing predicts a text's first token.
        for first in range(0 if model.prompt.decoder_start else 1, targets, size):
            yield first, min(first + size, targets)
        return
    if max(sources, targets) <= longest_entry(model):
        yield 0, targets
