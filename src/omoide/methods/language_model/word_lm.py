"""`word-lm`: a language model of whole words, from scratch.

Its options are the adaptive softmax of Grave et al. (2017), the adaptive input of Baevski and
Auli (2019), without their tied weights, and NgramRes.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

import tokenizers
from torch import Tensor

from omoide.core.entries import Kind
from omoide.core.errors import InputError
from omoide.methods.ngrams.ngram_res import NgramResTraining
from omoide.methods.options import at_least, between
from omoide.methods.trained import Trained
from omoide.methods.training.data import ScratchData, TrainingData
from omoide.methods.training.fine_tune import Batch, NextToken
from omoide.methods.training.from_scratch import NetworkOptions, refuse_start
from omoide.methods.training.layers import seeded
from omoide.models.loading import load_language_model
from omoide.models.tensors import padded
from omoide.models.torch.training.scratch import PADDING, SPECIALS, UNKNOWN, save_checkpoint
from omoide.models.torch.training.word_network import new_word_network, word_losses

NAME = "word-lm"
SEQUENCES_A_BATCH = 8
BAND_GROWTH = 4
_WORD = r" ?[\p{L}\p{M}\p{N}]+| ?[^ ]| "  # with the space before it, so that text comes back


@dataclass(frozen=True)
class WordLM(NetworkOptions):
    kind: ClassVar[Kind] = "passages"

    context: int = 128  # words
    fewest: int = 2  # A word that occurs less often is unknown.
    adaptive_softmax: bool = False
    adaptive_input: bool = False
    head: int = 1000  # words in the first band
    ngram_res: float = 0.0  # its α

    def __post_init__(self) -> None:
        super().__post_init__()
        between(4, 512, context=self.context)
        at_least(1, fewest=self.fewest)
        at_least(len(SPECIALS) + 1, head=self.head)
        NgramResTraining(self.ngram_res)

    def cutoffs(self, vocabulary: int) -> list[int]:
        """The adaptive softmax's cutoffs: a head of at most half the words, and up to 3 tails."""
        ends = (min(self.head, vocabulary // 2) * BAND_GROWTH**band for band in range(3))
        return [
            end for band, end in enumerate(ends) if 2 * end <= vocabulary and self.width >> band + 1
        ]

    def from_scratch(self, data: ScratchData) -> NextToken:
        """Save a random network, which is then trained like any checkpoint."""
        refuse_start(NAME, data)
        words = word_tokenizer((e.text for memory in data.memories for e in memory), self.fewest)
        if (size := words.get_vocab_size()) == len(SPECIALS):
            raise InputError(f"No word occurs {self.fewest} times; add passages to the memory.")
        shape, kinds = self.shape(self.context), (self.adaptive_softmax, self.adaptive_input)
        network = seeded(
            lambda: new_word_network(shape, size, self.cutoffs(size), *kinds), data.seed
        )
        start = data.cleanup.enter_context(TemporaryDirectory(prefix="omoide-"))
        save_checkpoint(network, words, Path(start))

        model = load_language_model(start, "torch", data.device)
        batch_size = data.batch_size or SEQUENCES_A_BATCH
        prepared = TrainingData(model, data.memories, data.dev, batch_size)
        residual = NgramResTraining(self.ngram_res)
        objective = residual.objective(prepared) if self.ngram_res else NextWord(prepared)
        objective.identity |= {"method": NAME, **asdict(self)}
        objective.learning_rate = self.learning_rate
        return objective


class NextWord(NextToken):
    def plain_losses(self, batch: Batch) -> Tensor:
        rows = [[*each.given(self.model), *each.target] for each in batch]
        return word_losses(self.module, padded(rows, PADDING, self.model.engine.device))

    def save(self, folder: Path, done: float) -> None:
        super().save(folder, done)
        Trained(NAME).save(folder)


def word_tokenizer(texts: Iterable[str], fewest: int) -> tokenizers.Tokenizer:
    """A tokenizer of whole words, with ids in order of frequency, as the adaptive layers need."""
    splitter = tokenizers.pre_tokenizers.Split(tokenizers.Regex(_WORD), "isolated")
    counts = Counter(word for text in texts for word, _ in splitter.pre_tokenize_str(f" {text}"))
    words = [*SPECIALS, *(word for word, count in counts.most_common() if count >= fewest)]
    ids = {word: id for id, word in enumerate(words)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(ids, SPECIALS[UNKNOWN]))
    tokenizer.normalizer = tokenizers.normalizers.Prepend(" ")
    tokenizer.pre_tokenizer = splitter
    tokenizer.decoder = tokenizers.decoders.Sequence(
        [
            tokenizers.decoders.Replace(SPECIALS[UNKNOWN], f" {SPECIALS[UNKNOWN]}"),
            tokenizers.decoders.Fuse(),
        ]
    )
    return tokenizer
