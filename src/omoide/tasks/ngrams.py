"""Building n-gram models of words, and scoring text with them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from omoide.core.errors import InputError
from omoide.formats.inputs import read_inputs
from omoide.methods.ngrams.arpa import END, START, UNKNOWN, WORD, WordModel
from omoide.methods.ngrams.kneser_ney import estimate


@dataclass(frozen=True)
class Score:
    tokens: int  # words, and the end of each sentence
    unknown: int
    log10_probability: float

    @property
    def perplexity(self) -> float:
        with np.errstate(over="ignore"):
            return float(np.power(10, -self.log10_probability / self.tokens))

    def __add__(self, other: "Score") -> "Score":
        return Score(
            self.tokens + other.tokens,
            self.unknown + other.unknown,
            self.log10_probability + other.log10_probability,
        )


def build(paths: Sequence[Path], order: int, prune: Sequence[int] = ()) -> WordModel:
    """A model of the files' lines. Blank ones are no sentences."""
    ids = {UNKNOWN: 0, END: 1}
    sentences = []
    for path in paths:
        texts = (request.text for request in read_inputs(path))
        for words in filter(None, _words(texts, str(path), {UNKNOWN, END, START})):
            sentences.append([*(ids.setdefault(word, len(ids)) for word in words), ids[END]])
    return WordModel(estimate(sentences, len(ids), order, prune), [*ids, START])


def score(saved: WordModel, texts: Iterable[str], name: str) -> list[Score]:
    ids = {word: id for id, word in enumerate(saved.words)}
    unknown = ids[UNKNOWN]
    sentences = [
        [*(ids.get(word, unknown) for word in words), ids[END]]
        for words in _words(texts, name, {END, START})
    ]
    ends = np.cumsum([len(each) for each in sentences], dtype=np.int64)
    log_probs = np.split(saved.model.log_probs(sentences), ends)
    return [
        Score(len(tokens), tokens.count(unknown), float(its.sum()))
        for tokens, its in zip(sentences, log_probs, strict=False)
    ]


def _words(texts: Iterable[str], name: str, reserved: set[str]) -> Iterator[list[str]]:
    for number, text in enumerate(texts, 1):
        words = WORD.findall(text)
        if found := reserved.intersection(words):
            raise InputError(
                f"{name} has the reserved word {min(found)} in text {number}; remove or rename it."
            )
        yield words
