"""`dpe`: He, Haffari and Norouzi (2020), "Dynamic Programming Encoding for Subword Segmentation
in Neural Machine Translation".

The decoder reads characters and predicts pieces, so one pass scores every possible piece:

    s(j, k)      = log softmax(f_j · e)[y[j:k]]       f_j: the state after j characters
    log p(y | x) = A_T + log p(</s> | y, x)           A: the sum over paths, in lattice.py

Unlike the paper's, a character shares its embedding with the piece that is just that character.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from omoide.methods.options import between
from omoide.methods.subwords.lattice import IMPOSSIBLE, NO_EDGE, Trie, best_ends, log_marginal
from omoide.methods.subwords.vocabulary import SubwordVocabulary, ids_of
from omoide.methods.trained import Trained, require_trained
from omoide.methods.training.data import ScratchData
from omoide.methods.training.from_scratch import (
    ScratchObjective,
    SubwordOptions,
    TrainingPair,
    bits_per_character,
    characters_of,
    refuse_start,
)
from omoide.models.checkpoints import find_checkpoint
from omoide.models.length_batching import longest_first
from omoide.models.tensors import padded
from omoide.models.torch.engine import to_device
from omoide.models.torch.pretrained import load_network
from omoide.models.torch.training.scratch import END, PADDING, EncodedSources, save_checkpoint
from omoide.models.torch.training.trainable import Tokens
from omoide.training.objective import DevScore

NAME = "dpe"
SOURCE_DROPOUT = 0.05
_BATCH_CHARACTERS = 2048


class MixedModel:
    """The mixed character-subword Transformer."""

    def __init__(
        self, network: Any, vocabulary: SubwordVocabulary, source: bool, longest: int
    ) -> None:
        self.network, self.vocabulary, self.reads_source = network, vocabulary, source
        self._longest, self._trie = longest, Trie(vocabulary.pieces)

    @classmethod
    def load(cls, folder: str, device: str | None) -> "MixedModel":
        saved = require_trained(folder, NAME).options
        network = to_device(load_network(find_checkpoint(folder)), device or "cpu")
        return cls(network, SubwordVocabulary.load(Path(folder).expanduser()), **saved)

    def log_likelihoods(self, sources: Tokens, targets: Sequence[str]) -> Tensor:
        """log p(y | x) of each row, summed over all segmentations of y."""
        scores, lengths, endings = self.scores(sources, targets)
        return log_marginal(scores, lengths) + endings

    def scores(self, sources: Tokens, targets: Sequence[str]) -> tuple[Tensor, Tensor, Tensor]:
        """s [rows, length, m], each target's length, and its log p(</s>)."""
        rows = [[END, *self.vocabulary.characters(each)] for each in targets]
        inputs = padded(rows, PADDING, self.network.device)
        is_real = inputs != PADDING
        lengths = is_real.sum(1) - 1
        # An edge is scored at its start. The one that leaves the last character is the end token.
        following = torch.nn.functional.pad(inputs[:, 1:], (0, 1), value=PADDING)
        edges = self._trie.edges(following.scatter(1, lengths[:, None], END))
        encoded = EncodedSources.of(
            self.network, sources if self.reads_source else [[]] * len(rows)
        )
        log_probs = encoded.logits(encoded.decoded(inputs)[is_real]).log_softmax(-1)
        scores = log_probs.new_zeros(edges.shape)
        scores[is_real] = log_probs.gather(1, edges[is_real].clamp(min=0))
        scores = scores.masked_fill(edges == NO_EDGE, IMPOSSIBLE)
        return scores[:, :-1], lengths, scores[..., 0].gather(1, lengths[:, None])[:, 0]

    @torch.no_grad()
    def segment(self, sources: Tokens, targets: Sequence[str]) -> list[list[str]]:
        """Each target's most probable pieces. A long one is read in parts."""
        parts = [
            (number, *part)
            for number, pair in enumerate(zip(sources, targets, strict=True))
            for part in _parts(*pair, self._longest)
        ]
        found: dict[int, list[str]] = {}
        for batch in longest_first([max(32, len(text)) for *_, text in parts], _BATCH_CHARACTERS):
            _, its_sources, texts = zip(*(parts[place] for place in batch), strict=True)
            ends = best_ends(*self.scores(its_sources, texts)[:2]).cpu().numpy()
            for place, text, row in zip(batch, texts, ends, strict=True):
                found[place] = [text[a:b] for a, b in pairwise([0, *row.nonzero()[0]])]
        pieces: list[list[str]] = [[] for _ in targets]
        for place, (number, *_) in enumerate(parts):
            pieces[number] += found[place]
        return pieces


def _parts(source: Sequence[int], target: str, longest: int) -> Iterator[tuple[Sequence[int], str]]:
    """Cut a long target at spaces, and pair each part with the same fraction of the source."""
    start = 0
    while start < len(target):
        end = start + longest
        if end < len(target) and (space := target.rfind(" ", start + 1, end + 1)) > 0:
            end = space
        first, last = (len(source) * each // len(target) for each in (start, end))
        yield source[first : last + 1][:longest], target[start:end]
        start = end


@dataclass(frozen=True)
class DpeTraining(SubwordOptions):
    source: bool = True  # or else it is a language model of the targets
    source_dropout: float = SOURCE_DROPOUT

    result = "`omoide segment` or `omoide train transformer`, as --model"

    def __post_init__(self) -> None:
        super().__post_init__()
        between(0, 1, source_dropout=self.source_dropout)

    def from_scratch(self, data: ScratchData) -> "DpeObjective":
        refuse_start(NAME, data)
        return DpeObjective(self, data)


class DpeObjective(ScratchObjective):
    def __init__(self, options: DpeTraining, data: ScratchData) -> None:
        super().__init__(NAME, options, data, masked=False)
        self.module = self.new_network(len(self.vocabulary.ids))
        self._use = {"source": options.source, "longest": options.longest}
        self._model = MixedModel(self.module, self.vocabulary, options.source, options.longest)
        self._plain, self._sampling = map(self.vocabulary.bpe, (0, options.source_dropout))

    def loss(self, batch: Sequence[TrainingPair], done: float) -> Tensor:
        return self._nats(batch) / characters_of(batch)

    def score(self, trained: bool) -> DevScore:
        nats = sum(float(self._nats(batch)) for batch in self.batches.by_length(self.dev))
        return bits_per_character(nats, self.dev)

    def save(self, folder: Path, done: float) -> None:
        save_checkpoint(self.module, self._plain, folder)
        self.vocabulary.save(folder)
        Trained(NAME, self._use, only_for="segment").save(folder)

    def _nats(self, batch: Sequence[TrainingPair]) -> Tensor:
        splitter = self._sampling if self.module.training else self._plain
        sources = ids_of(splitter, (row.source for row in batch))
        return -self._model.log_likelihoods(sources, [row.target for row in batch]).sum()
