"""Building n-gram models of words or of token ids, and scoring text with them."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from omoide.core.errors import InputError
from omoide.core.option_names import Message
from omoide.core.progress import Progress, silent
from omoide.formats.inputs import read_texts
from omoide.methods.ngrams.arpa import END, START, UNKNOWN, WORD, WordModel
from omoide.methods.ngrams.kneser_ney import estimate


@dataclass(frozen=True)
class NgramScore:
    tokens: int  # words, and the end of each sentence
    unknown: int
    log10_probability: float

    @property
    def perplexity(self) -> float:
        with np.errstate(over="ignore"):
            return float(np.power(10, -self.log10_probability / self.tokens))

    def __add__(self, other: "NgramScore") -> "NgramScore":
        return NgramScore(
            self.tokens + other.tokens,
            self.unknown + other.unknown,
            self.log10_probability + other.log10_probability,
        )


@dataclass(frozen=True)
class WordSplitter:
    """How a text is split into the words of an n-gram model."""

    split: Callable[[str], list[str]] = WORD.findall
    known: Sequence[str] = ()  # words that are listed even if no text has them


WORDS = WordSplitter()


def token_ids(model: str) -> WordSplitter:
    """Use a model's token ids as the words: its whole vocabulary, with </s> as the end token."""
    from omoide.core.seams import CHARACTERS
    from omoide.models.loading import SavedCheckpoint
    from omoide.models.tokenization.tokenizer import Tokenizer

    saved = SavedCheckpoint(model, None, None, None)
    info, tokenizer = saved.info, Tokenizer(saved.splitter(), saved.info, "")

    def split(text: str) -> list[str]:
        tokens = (
            (tokenizer.plain if info.causal else tokenizer.target)(text) if text.strip() else []
        )
        return [str(token if token < CHARACTERS else info.unknown or 0) for token in tokens]

    return WordSplitter(
        split, [str(token) for token in range(info.vocabulary) if token != info.end]
    )


def build(
    paths: Sequence[Path],
    order: int,
    prune: Sequence[int] = (),
    splitter: WordSplitter = WORDS,
    progress: Progress = silent,
) -> WordModel:
    """Estimate a Kneser-Ney model, with each line that is not blank as a sentence."""
    ids = {word: id for id, word in enumerate([UNKNOWN, END, *splitter.known])}
    sentences = []
    with progress("Reading sentences", None) as advance:
        for path in paths:
            texts = (splitter.split(each.text) for each in read_texts(path))
            for words in filter(None, _words(texts, str(path), {UNKNOWN, END, START})):
                sentences.append([*(ids.setdefault(word, len(ids)) for word in words), ids[END]])
                advance(1)
    return WordModel(estimate(sentences, len(ids), order, prune), [*ids, START])


def score(
    saved: WordModel, texts: Iterable[str], name: str, splitter: WordSplitter = WORDS
) -> list[NgramScore]:
    ids = {word: id for id, word in enumerate(saved.words)}
    unknown = ids[UNKNOWN]
    sentences = [
        [*(ids.get(word, unknown) for word in words), ids[END]]
        for words in _words(map(splitter.split, texts), name, {END, START})
    ]
    if 2 * sum(each.count(unknown) for each in sentences) > sum(len(s) - 1 for s in sentences):
        logging.getLogger(__name__).warning(
            Message(
                "Most words are unknown to the model; "
                "was it built with another ‹tokenizer›, or none?"
            )
        )
    ends = np.cumsum([len(each) for each in sentences], dtype=np.int64)
    log_probs = np.split(saved.model.log_probs(sentences), ends)
    return [
        NgramScore(len(tokens), tokens.count(unknown), float(its.sum()))
        for tokens, its in zip(sentences, log_probs, strict=False)
    ]


def _words(texts: Iterable[list[str]], name: str, reserved: set[str]) -> Iterator[list[str]]:
    for number, words in enumerate(texts, 1):
        if found := reserved.intersection(words):
            raise InputError(
                f"{name} has the reserved word {min(found)} in text {number}; remove or rename it."
            )
        yield words
