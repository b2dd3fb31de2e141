"""`tfidf`: Chen et al. (2017), "Reading Wikipedia to Answer Open-Domain Questions" (DrQA).

    w = ln(1 + tf) · max(0, ln((N − df + 0.5) / (df + 0.5)))

on both sides, over unigrams and bigrams hashed into 2²⁴ buckets; the score is the dot product.
A term that half of all entries hold weighs nothing. Entries that share only such terms with the
query are still hits, with a score of 0, so that a memory of two passages can be searched.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import mmh3
import numpy as np
import regex

from omoide.core.ranking import Ranker
from omoide.memory.derived.postings import Floats, Numbers, Postings
from omoide.memory.memory import Memory
from omoide.methods.retrieval.resources import PoolingMethod, Setup
from omoide.search.lexical.ranking import LexicalRanker, TermHits, Terms, Weights
from omoide.text.segmentation.stop_words import stop_words
from omoide.text.segmentation.terms import SPACED_WORD

BUCKETS = 1 << 24
# In a script without spaces, each character is a token. Punctuation gives an empty one.
_TOKEN = regex.compile(rf"({SPACED_WORD}|[^\p{{P}}\p{{C}}\s]\p{{M}}*)|\p{{P}}", regex.V1)


def ngrams(text: str, stopped: frozenset[str]) -> list[str]:
    """A text's unigrams and bigrams, except those that hold a stop word or punctuation."""
    tokens = _TOKEN.findall(unicodedata.normalize("NFD", text).lower())
    tokens = ["" if token in stopped else token for token in tokens]
    return [*filter(None, tokens), *(f"{a} {b}" for a, b in pairwise(tokens) if a and b)]


@dataclass(frozen=True)
class TfIdf(PoolingMethod):
    language: str | None = None  # of the stop words; by default the memory's, or that of its text

    def stack_ranker(self, memories: Sequence[Memory], setup: Setup) -> Ranker:
        return LexicalRanker(memories, self, setup.progress)

    def terms(self, language: str | None, of_pairs: bool) -> tuple[str, Terms]:
        stopped = frozenset(unicodedata.normalize("NFD", word) for word in stop_words(language))

        def buckets(text: str) -> list[int]:
            return [mmh3.hash(gram, signed=False) % BUCKETS for gram in ngrams(text, stopped)]

        return f"tfidf-{language or 'und'}", buckets

    def weights(self, counts: Postings, pool: Sequence[Postings]) -> Weights:
        entries = sum(len(each.ids) for each in pool)

        def weigh(found: TermHits, df: Numbers) -> tuple[Floats, Floats]:
            idf = np.log((entries + 0.5 - df) / (df + 0.5)).clip(min=0)
            return np.log1p(found.repeats) * idf**2, np.log1p(found.tf)

        return weigh
