"""One vocabulary for both languages, and the usual ways to split by it, through `tokenizers`.

Nothing is normalised, and a word's piece holds the space before it, so pieces spell their text.
"""

import json
import logging
import string
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import tokenizers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from omoide.core.errors import ModelError
from omoide.models.threads import apply_thread_limit
from omoide.models.torch.training.scratch import END, SPECIALS, UNKNOWN
from omoide.training.objective import digest

# No piece crosses these. The bound keeps a text without spaces linear.
WORD = r" ?[\p{L}\p{M}]{1,64}| ?[^ ]| "
_ALPHABET = string.ascii_letters + string.digits + string.punctuation + " "
_FILES = "bpe.json", "unigram.json"


class SubwordVocabulary:
    def __init__(
        self, bpe: Tokenizer, unigram: Tokenizer | None, texts: Sequence[str] = ()
    ) -> None:
        """Without a `unigram` model, one is learnt from the texts when it is first needed."""
        self._model = json.loads(bpe.to_str())["model"]
        self._unigram, self._texts = unigram, texts
        self.ids: dict[str, int] = self._model["vocab"]
        self.pieces = {piece: id for piece, id in self.ids.items() if id >= len(SPECIALS)}
        self._alphabet = [piece for piece in self.pieces if len(piece) == 1]
        self.longest_piece = max(map(len, self.pieces))

    @classmethod
    def learn(cls, texts: Sequence[str], merges: int, longest_piece: int) -> "SubwordVocabulary":
        alphabet = sorted({*_ALPHABET}.union(*texts))
        trainer = trainers.BpeTrainer(
            vocab_size=len(SPECIALS) + len(alphabet) + merges,
            min_frequency=2,
            special_tokens=list(SPECIALS),
            initial_alphabet=alphabet,
            max_token_length=longest_piece + 1,  # It is exclusive.
            show_progress=False,
        )
        bpe = _tokenizer(models.BPE())
        apply_thread_limit()
        bpe.train_from_iterator(texts, trainer)
        return cls(bpe, None, texts)

    @classmethod
    def load(cls, folder: Path) -> "SubwordVocabulary":
        try:
            bpe, unigram = (Tokenizer.from_file(str(folder / name)) for name in _FILES)
        except Exception as error:  # The library raises nothing more specific.
            raise ModelError(
                f"The vocabulary in {folder} is missing or damaged; run `omoide train dpe` again."
            ) from error
        return cls(bpe, unigram)

    def save(self, folder: Path) -> None:
        for name, tokenizer in zip(_FILES, (self.bpe(), self.unigram()), strict=True):
            (folder / name).write_text(tokenizer.to_str(), encoding="utf-8")

    @cached_property
    def digest(self) -> str:
        return digest([json.dumps(self._model)])

    def bpe(self, dropout: float = 0.0) -> Tokenizer:
        """Sennrich et al. (2016); with `dropout`, Provilkov et al. (2020), which takes no seed."""
        merges = list(map(tuple, self._model["merges"]))
        unknown = SPECIALS[UNKNOWN]
        return _tokenizer(models.BPE(self.ids, merges, dropout=dropout or None, unk_token=unknown))

    def wordpiece(self) -> Tokenizer:
        """The longest match from the left. `tokenizers` learns its vocabulary as BPE's anyway."""
        unknown = SPECIALS[UNKNOWN]
        model = models.WordPiece(self.ids, unk_token=unknown, continuing_subword_prefix="")
        return _tokenizer(model, self._alphabet)

    def unigram(self) -> Tokenizer:
        """Kudo (2018), with pieces of its own: at most as many as BPE has."""
        self._unigram = self._unigram or self._learn_unigram()
        return self._unigram

    def characters(self, text: str) -> list[int]:
        return [self.ids.get(character, UNKNOWN) for character in text]

    def warn_of_unknown(self, texts: Iterable[str]) -> None:
        if lacking := sorted(set().union(*texts) - self.ids.keys()):
            notice = "The vocabulary lacks %s of the characters (%s); they are learnt as unknown."
            shown = " ".join(map(repr, lacking[:8])) + " …" * (len(lacking) > 8)
            logging.getLogger(__name__).warning(notice, f"{len(lacking):,}", shown)

    def _learn_unigram(self) -> Tokenizer:
        trainer = trainers.UnigramTrainer(
            vocab_size=len(self.ids),
            initial_alphabet=self._alphabet,
            max_piece_length=self.longest_piece,
            show_progress=False,
        )
        learner = _tokenizer(models.Unigram())
        apply_thread_limit()
        learner.train_from_iterator(self._texts, trainer)
        # A resumed run needs the same ids, and the trainer's order varies where scores tie.
        scored = sorted((piece, s) for piece, s in json.loads(learner.to_str())["model"]["vocab"])
        return _tokenizer(
            models.Unigram([*((each, 0.0) for each in SPECIALS), *scored], UNKNOWN), self._alphabet
        )


def ids_of(tokenizer: Tokenizer, texts: Iterable[str]) -> list[list[int]]:
    return [tokenizer.encode(text, add_special_tokens=False).ids for text in texts]


def pieces_of(tokenizer: Tokenizer, text: str) -> list[str]:
    """A text's subwords, cut from the text itself, so that unknown tokens keep their spelling."""
    return [text[a:b] for a, b in tokenizer.encode(text, add_special_tokens=False).offsets]


def _tokenizer(model: models.Model, alphabet: Sequence[str] = ()) -> Tokenizer:
    """Characters outside the `alphabet` are isolated, or their whole word would be unknown."""
    known = "".join(rf"\x{{{ord(each):x}}}" for each in alphabet)
    patterns = [WORD, f"[^{known}]"] if known else [WORD]
    tokenizer, end = Tokenizer(model), SPECIALS[END]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Split(tokenizers.Regex(each), "isolated") for each in patterns]
    )
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"$A {end}", special_tokens=[(end, END)]
    )
    tokenizer.decoder = decoders.Fuse()
    return tokenizer
