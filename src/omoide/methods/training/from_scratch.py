"""What the methods share that train a network of their own, from random weights."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, NamedTuple

import torch

from omoide.core.entries import Entry, Kind
from omoide.core.errors import InputError
from omoide.memory.holdout import HELD_OUT_TOKENS, split_memories
from omoide.methods.options import between
from omoide.methods.subwords.vocabulary import SubwordVocabulary
from omoide.methods.training.data import ScratchData
from omoide.methods.training.layers import seeded
from omoide.models.torch.engine import to_device
from omoide.models.torch.training.scratch import Shape, new_translator
from omoide.text.checks.masking import mask_pair
from omoide.training.batches import Batches
from omoide.training.objective import DevScore, digest

PAIRS_A_BATCH = 32
_CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class NetworkOptions:
    """The size of a new Transformer. The defaults suit two cores; the papers' are far larger."""

    kind: ClassVar[Kind] = "pairs"

    layers: int = 2  # of the encoder, and of the decoder
    width: int = 128
    heads: int = 4
    feed_forward: int | None = None  # by default four times the width
    dropout: float = 0.1

    def __post_init__(self) -> None:
        between(1, 48, layers=self.layers)
        between(1, 4096, width=self.width, heads=self.heads)
        between(1, 16384, feed_forward=1 if self.feed_forward is None else self.feed_forward)
        between(0, 0.9, dropout=self.dropout)
        if self.width < 4 or self.width % (2 * self.heads):
            raise InputError(
                f"The width is {self.width}; choose a multiple of twice the {self.heads} heads, "
                "from 4 on."
            )

    @property
    def learning_rate(self) -> float:
        return 0.4 / self.width

    def shape(self, positions: int) -> Shape:
        inner = self.feed_forward or 4 * self.width
        return Shape(self.layers, self.width, self.heads, inner, self.dropout, positions)


@dataclass(frozen=True)
class SubwordOptions(NetworkOptions):
    merges: int = 2000  # the pieces of the vocabulary, besides its single characters
    longest_piece: int = 8  # characters
    longest: int = 256  # characters a side; longer pairs are not trained on

    def __post_init__(self) -> None:
        super().__post_init__()
        between(0, 1_000_000, merges=self.merges)
        between(2, 64, longest_piece=self.longest_piece)
        between(self.longest_piece, 4096, longest=self.longest)


class TrainingPair(NamedTuple):
    """An entry's source and target, in the form that is trained on."""

    source: str
    target: str
    entry: Entry


class ScratchObjective:
    """Trains a new encoder-decoder and its vocabulary on pairs. A subclass gives the loss."""

    def __init__(
        self,
        name: str,
        options: SubwordOptions,
        data: ScratchData,
        masked: bool = True,
        vocabulary: SubwordVocabulary | None = None,
    ) -> None:
        """With `masked`, placeholders become mask tokens, as they do in translation."""
        parts = split_memories(
            data.memories,
            data.dev,
            lambda entries: [_pair(entry, masked) for entry in entries],
            lambda row: len(row.target),
            HELD_OUT_TOKENS * _CHARACTERS_A_TOKEN,
        )
        training, dev = ([row for domain in part for row in domain] for part in parts)
        self.rows = _short(training, options.longest, "training")
        self.dev = _short(dev, options.longest, "development")
        texts = [text for row in training for text in row[:2]]
        self.vocabulary = vocabulary or SubwordVocabulary.learn(
            texts, options.merges, options.longest_piece
        )
        self.vocabulary.warn_of_unknown(texts)
        self.batches = Batches(self.rows, data.batch_size or PAIRS_A_BATCH, _length)
        self.steps_per_epoch, self.learning_rate = self.batches.per_epoch, options.learning_rate
        self.identity: dict[str, object] = {
            "method": name,
            "entries": digest(f"{row[:2]}" for row in [*self.rows, *self.dev]),
            "vocabulary": self.vocabulary.digest,
            "batch_size": data.batch_size,
            **asdict(options),
        }
        self.metrics: dict[str, float] = {}
        self.rate_multipliers: dict[str, float] = {}
        self._options, self._data = options, data

    def new_network(self, vocabulary: int) -> Any:
        shape, languages = self._options.shape(2 * self._options.longest), self._data.languages
        return self.new(lambda: new_translator(shape, vocabulary, languages))

    def new(self, make: Callable[[], torch.nn.Module]) -> Any:
        return to_device(seeded(make, self._data.seed), self._data.device or "cpu")

    def batch(self, seed: int, step: int) -> Sequence[TrainingPair]:
        return self.batches.at(seed, step)


def refuse_start(name: str, data: ScratchData) -> None:
    if data.start is not None:
        raise InputError(f"{name} starts from random weights; leave out ‹model›.")


def characters_of(rows: Sequence[TrainingPair]) -> int:
    return sum(len(row.target) + 1 for row in rows)  # The end counts as one.


def bits_per_character(nats: float, rows: Sequence[TrainingPair]) -> DevScore:
    """A loss per character, since losses per token do not compare across segmentations."""
    return DevScore("bits per character", nats / math.log(2) / characters_of(rows))


def _pair(entry: Entry, masked: bool) -> TrainingPair:
    pair = entry.source, entry.target
    return TrainingPair(*(mask_pair(*pair, lambda _: True) if masked else pair), entry)


def _length(row: TrainingPair) -> int:
    return len(row.source) + 2 * len(row.target)


def _short(rows: Sequence[TrainingPair], longest: int, part: str) -> list[TrainingPair]:
    kept = [row for row in rows if max(len(row.source), len(row.target)) <= longest]
    if not kept:
        raise InputError(
            f"Every {part} pair has a side of more than {longest} characters; "
            "give shorter ones, or raise the limit with ‹set=longest=N›."
        )
    if len(kept) < len(rows):
        notice = "%s of %s %s pairs have a side of more than %s characters, and are left out."
        counts = f"{len(rows) - len(kept):,}", f"{len(rows):,}"
        logging.getLogger(__name__).warning(notice, *counts, part, longest)
    return kept
