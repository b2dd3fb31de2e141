"""The memories that the gate's training sentences are shown, with their keys and lexicons."""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from benchmarks.data import corpora
from omoide.core.entries import Hit, Languages
from omoide.models.loading import load_model
from omoide.models.model import Model
from omoide.search.alignment.lexicon import Lexicon, Lexicons
from omoide.search.datastore.key_rows import PairKeys
from omoide.search.datastore.keys import KeyStore
from omoide.search.lexical.fuzzy import FuzzyRetriever, Quota
from omoide.text.segmentation.words import canonical

Entries = list[tuple[Hit, PairKeys]]


class Shown(NamedTuple):
    """What a sentence is shown. Without a lexicon, its entries are all that its memory has."""

    kind: str
    entries: Entries
    lexicon: Lexicon | None = None


@dataclass(frozen=True, eq=False)
class Domain:
    """A corpus's memory, or a sample of it, whose keys are among the whole memory's."""

    data: Path
    corpus: str
    size: int | None = None
    split: str = "train"

    @functools.cached_property
    def memory(self):
        return corpora.memory(self.data, self.corpus, self.size, self.split)

    @functools.cached_property
    def lexicons(self) -> Lexicons:
        return Lexicons([self.memory])

    def entries(self, text: str, hidden: Collection[str] = ()) -> Entries:
        hits = self._retriever.retrieve(text)
        hidden = {*map(canonical, hidden)}
        return self._with_keys([hit for hit in hits if canonical(hit.entry.source) not in hidden])

    def references(self, text: str) -> Entries:
        """A few entries, since several domains together stand for the merged references."""
        hits = self._reference_retriever.retrieve(text)
        return self._with_keys([replace(hit, is_reference=True) for hit in hits])

    def _with_keys(self, hits: Sequence[Hit]) -> Entries:
        keys = self._store.get([hit.entry for hit in hits])
        return [each for each in zip(hits, keys, strict=True) if len(each[1])]

    @functools.cached_property
    def _retriever(self) -> FuzzyRetriever:
        return FuzzyRetriever([self.memory])

    @functools.cached_property
    def _reference_retriever(self) -> FuzzyRetriever:
        return FuzzyRetriever([self.memory], Quota(closest=2, covering=4, most_covering=4))

    @functools.cached_property
    def _store(self) -> KeyStore:
        return KeyStore(
            corpora.memory(self.data, self.corpus, split=self.split), model_of(self.corpus)
        )


domain = functools.cache(Domain)


def model_of(corpus: str) -> Model:
    return _model(corpora.languages(corpus))


@functools.cache
def _model(languages: Languages) -> Model:
    return load_model(corpora.SMALL_MODEL, languages, shared=True)
