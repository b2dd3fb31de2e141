"""The shipped gate's training examples: `dev` sentences, each shown several memories."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from benchmarks.data import corpora
from benchmarks.gate.swaps import Swaps
from omoide.core.entries import Entry, Hit, Origin, Pair
from omoide.methods.translation.gated.training import OtherSources
from omoide.models.model import Model
from omoide.search.alignment.attention import attended_links
from omoide.search.datastore.key_rows import PairKeys
from omoide.search.datastore.keys import KeyStore, make_keys, tokenise_pair
from omoide.search.lexical.fuzzy import fuzzy_score
from omoide.text.checks.masking import mask_pair
from omoide.text.segmentation.words import words

DOMAINS = ("postgres-en-de", "medical-en-de", "it-en-de")
REPETITIVE = ("medical-en-de", "it-en-de")
NEWS = "ntrex"
SIZES = (10, 100, 1000, 3000, None)
SENTENCES = 500  # of each corpus
LONGEST = 80  # tokens
CLOSE = 0.4  # a fuzzy score
SWAPPED_WORDS = 20  # of a sentence, at most

_TERM = re.compile(r"\b[^\W\d_]{4,}\b")

Entries = list[tuple[Hit, PairKeys]]


@dataclass(frozen=True)
class TrainingSentence:
    number: int  # of its sentence in the corpus
    tokens: tuple[list[int], list[int]]
    memories: Iterator[tuple[str, Entries]]  # the entries of each, after its kind


class ExampleMaker:
    def __init__(self, data: Path, model: Model, corpus: str) -> None:
        self._data, self._model, self._corpus = data, model, corpus
        self._rng = random.Random(0)
        self._others = [domain for domain in DOMAINS if domain != corpus]
        self._retrievers = {
            (domain, size): OtherSources([corpora.memory(data, domain, size)])
            for domain in DOMAINS
            for size in SIZES
        }
        # A sample's entries are among the whole memory's, and so are their keys.
        self._stores = {domain: KeyStore(corpora.memory(data, domain), model) for domain in DOMAINS}
        for store in self._stores.values():
            store.index()
        pairs = list({pair.source: pair for pair in corpora.pairs(data, corpus, "dev")}.values())
        self._rng.shuffle(pairs)
        short = (p for p in pairs if max(map(len, self._tokens(p.source, p.target))) <= LONGEST)
        self._all_pairs = list(short)
        self._pairs = self._all_pairs[:SENTENCES]

    def natural(self) -> Iterator[TrainingSentence]:
        for number, pair in enumerate(self._pairs):
            yield TrainingSentence(
                number, self._tokens(pair.source, pair.target), self._memories(pair.source)
            )

    def repetitive(self) -> Iterator[TrainingSentence]:
        """Sentences that are close to others of their split, which is here the memory."""
        memory = corpora.memory(self._data, self._corpus, split="dev")
        retriever, store = OtherSources([memory]), KeyStore(memory, self._model)
        store.index()
        for number, pair in enumerate(self._all_pairs):
            entries = _retrieved(pair.source, retriever, store)
            if entries and entries[0][0].score >= CLOSE:
                memories = iter([("repetitive", entries)])
                yield TrainingSentence(number, self._tokens(pair.source, pair.target), memories)

    def renamed(self) -> Iterator[TrainingSentence]:
        """Near twins of sentences, with terms that no model would guess.

        A term of both targets is renamed in both, and should be copied. One that only the entry has
        stands for the words in which the sources differ, and should not.
        """
        for number, pair in enumerate(self._pairs):
            twins = [
                hit for hit, _ in self._entries(pair.source, self._corpus) if _twins(pair, hit)
            ]
            for hit in (twins * 3)[:3]:
                entry, reference = hit.entry.target, pair.target
                for is_shared in (False, True):
                    entry, reference = self._renamed(entry, reference, is_shared)
                alone = [(hit, *make_keys(self._model, [self._masked(hit.entry.source, entry)]))]
                unrelated = self._entries(pair.source, self._rng.choice(self._others))
                memories = [("renamed", alone), ("renamed", alone + unrelated)]
                yield TrainingSentence(number, self._tokens(pair.source, reference), iter(memories))

    def swapped(self) -> Iterator[TrainingSentence]:
        """Twins that differ in one word and its translation, which must not be copied."""
        everything = [p for each in DOMAINS for p in corpora.pairs(self._data, each, "train")]
        pairs = [pair for pair in self._all_pairs if len(words(pair.source)) <= SWAPPED_WORDS]
        swaps, cases = Swaps([p for p in everything if len(p.source) < 200] + pairs), []
        for number, pair in enumerate(pairs[:SENTENCES]):
            if twin := swaps.of(pair, self._rng):
                targets = twin.target, pair.target
                entry, reference = self._renamed(*targets, True) if number % 3 else targets
                cases.append((number, Pair(pair.source, reference), Pair(twin.source, entry)))
        keys = make_keys(self._model, [self._masked(t.source, t.target) for *_, t in cases])
        for (number, pair, twin), its in zip(cases, keys, strict=True):
            score = fuzzy_score(words(pair.source), words(twin.source))
            alone = [(Hit(_entry(twin), score), its)]
            others = self._entries(pair.source, self._rng.choice(DOMAINS))
            memories = [("swapped", alone), ("swapped", alone + others)]
            yield TrainingSentence(number, self._tokens(pair.source, pair.target), iter(memories))

    def _renamed(self, entry: str, reference: str, is_shared: bool) -> tuple[str, str]:
        shared = _TERM.findall(reference)
        choices = [term for term in _TERM.findall(entry) if (term in shared) == is_shared]
        if not choices:
            return entry, reference
        old, new = self._rng.choice(choices), self._rng.choice(self._odd_terms)
        new = new.lower() if old.islower() else new.capitalize()
        return re.sub(rf"\b{old}\b", new, entry), re.sub(rf"\b{old}\b", new, reference)

    @cached_property
    def _odd_terms(self) -> list[str]:
        foreign = corpora.pairs(self._data, self._others[0], "dev")
        return sorted({term for pair in foreign for term in _TERM.findall(pair.target)})

    def _memories(self, text: str) -> Iterator[tuple[str, Entries]]:
        rng = self._rng
        foreign = [self._entries(text, domain) for domain in self._others]
        for each in foreign if self._corpus == NEWS else [rng.choice(foreign)]:
            yield "other", each
        yield "other", self._entries(text, rng.choice(self._others), rng.choice(SIZES[:3]))
        if self._corpus == NEWS:
            yield "other", rng.choice(foreign)[: rng.randint(1, 3)]
            return
        own = self._entries(text, self._corpus)
        yield "own", own
        for size in (*SIZES[2:4], rng.choice(SIZES[:2])):
            yield "smaller", self._entries(text, self._corpus, size)
        yield "few", own[:1]
        yield "few", rng.sample(own[:8], min(len(own), rng.randint(1, 3)))
        yield "few", own[:1] + rng.choice(foreign)  # a correction among unrelated entries

    def _entries(self, text: str, domain: str, size: int | None = None) -> Entries:
        return _retrieved(text, self._retrievers[domain, size], self._stores[domain])

    def _masked(self, source: str, target: str) -> tuple[str, str]:
        return mask_pair(source, target, self._model.tokenizer.writes)

    def _tokens(self, source: str, target: str) -> tuple[list[int], list[int]]:
        return tokenise_pair(self._model, *self._masked(source, target))


def diagonally_aligned(keys: PairKeys) -> PairKeys:
    rows = keys.rows.copy()
    (rows["link"],), (rows["link_strength"],) = attended_links(None, [keys.source], [keys.tokens])
    return replace(keys, packed=rows.tobytes())


def _entry(pair: Pair) -> Entry:
    return Entry(0, pair.source, pair.target, None, None, datetime.min, Origin(None, None), "")


def _retrieved(text: str, retriever: OtherSources, store: KeyStore) -> Entries:
    hits = retriever.retrieve(text)
    keys = store.get([hit.entry for hit in hits])
    return [each for each in zip(hits, keys, strict=True) if len(each[1])]


def _twins(pair: Pair, hit: Hit) -> bool:
    """Whether a few words of the sources differ, and no more of the targets."""
    sources = Levenshtein.distance(words(pair.source), words(hit.entry.source))
    targets = Levenshtein.distance(words(pair.target), words(hit.entry.target))
    return hit.score >= 0.6 and 1 <= targets <= sources <= 3
