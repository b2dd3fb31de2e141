"""`dpe`, `bpe`, `bpe-dropout`, `wordpiece` and `unigram`, from a folder that `train dpe` wrote.

BPE is from Sennrich et al. (2016), BPE-dropout from Provilkov et al. (2020), WordPiece from
Schuster and Nakajima (2012), and the unigram model from Kudo (2018).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tokenizers import Tokenizer

from omoide.methods.options import between
from omoide.methods.subwords.dpe import NAME, MixedModel
from omoide.methods.subwords.vocabulary import SubwordVocabulary, ids_of, pieces_of
from omoide.methods.trained import require_trained

BPE_DROPOUT = 0.1


@dataclass(frozen=True)
class Segmenter:
    split: Callable[[Sequence[str], Sequence[str]], list[list[str]]]  # of sources and targets
    reads_source: bool = False


@dataclass(frozen=True)
class Dpe:
    source_dropout: float = 0.0

    def __post_init__(self) -> None:
        between(0, 1, source_dropout=self.source_dropout)

    def segmenter(self, folder: str, device: str | None) -> Segmenter:
        model = MixedModel.load(folder, device)
        bpe = model.vocabulary.bpe(self.source_dropout)
        return Segmenter(lambda x, y: model.segment(ids_of(bpe, x), y), model.reads_source)


@dataclass(frozen=True)
class _OfTargetAlone:
    def tokenizer(self, vocabulary: SubwordVocabulary) -> Tokenizer:
        raise NotImplementedError

    def segmenter(self, folder: str, device: str | None) -> Segmenter:
        require_trained(folder, NAME)
        tokenizer = self.tokenizer(SubwordVocabulary.load(Path(folder).expanduser()))
        return Segmenter(lambda _, targets: [pieces_of(tokenizer, each) for each in targets])


class Bpe(_OfTargetAlone):
    def tokenizer(self, vocabulary: SubwordVocabulary) -> Tokenizer:
        return vocabulary.bpe()


@dataclass(frozen=True)
class BpeDropout(_OfTargetAlone):
    p: float = BPE_DROPOUT

    def __post_init__(self) -> None:
        between(0, 1, p=self.p)

    def tokenizer(self, vocabulary: SubwordVocabulary) -> Tokenizer:
        return vocabulary.bpe(self.p)


class WordPiece(_OfTargetAlone):
    def tokenizer(self, vocabulary: SubwordVocabulary) -> Tokenizer:
        return vocabulary.wordpiece()


class Unigram(_OfTargetAlone):
    def tokenizer(self, vocabulary: SubwordVocabulary) -> Tokenizer:
        return vocabulary.unigram()
