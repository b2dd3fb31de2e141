"""The shipped gate's training examples: sentences, each shown several memories.

A catalog's sentences are a sample of its `train` split, and each is hidden from its own memory and
from that memory's lexicon. Those of any other corpus are its `dev` split.
"""

import functools
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from benchmarks.data import corpora
from benchmarks.gate.memories import Domain, Entries, Shown, domain
from benchmarks.gate.swaps import Swaps
from omoide.core.entries import Entry, Hit, Origin, Pair
from omoide.models.model import Model
from omoide.search.alignment.lexicon import Lexicon, Lexicons
from omoide.search.datastore.keys import make_keys, tokenise_pair
from omoide.search.lexical.fuzzy import fuzzy_score
from omoide.text.checks.masking import mask_pair
from omoide.text.segmentation.words import words

CATALOGS = corpora.catalogs(*corpora.CATALOGS)
DOMAINS = ("postgres-en-de", "medical-en-de")
NEWS = "ntrex"
SIZES = (10, 100, 1000)  # of the smaller memories
SENTENCES = 1200  # of a corpus, at most
PROSE_SENTENCES = 300  # of a corpus of long ones
EDITED = 200  # sentences of a corpus for each of the synthetic recipes
DECODED = 700  # sentences of a corpus on whose outputs the gate is trained
FOLD = 100  # sentences that are left out of a lexicon together
LONGEST = 80  # tokens
CLOSE = 0.4  # a fuzzy score
SHORT = 20  # words of a sentence that is edited, at most
# What joins two sentences into one, in the source and in each target language.
JOINERS = (
    {"en": " and ", "de": " und ", "fr": " et "},
    {"en": " or ", "de": " oder ", "fr": " ou "},
    {"en": ", and ", "de": " und ", "fr": ", et "},
    {"en": ", but ", "de": ", aber ", "fr": ", mais "},
    {"en": ", ", "de": ", ", "fr": ", "},
    {"en": ". ", "de": ". ", "fr": ". "},
)

_TERM = re.compile(r"\b[^\W\d_]{4,}\b")


@dataclass(frozen=True)
class TrainingSentence:
    number: int  # of its sentence in the corpus
    tokens: tuple[list[int], list[int]]
    memories: Sequence[Shown]


class ExampleMaker:
    def __init__(self, data: Path, model: Model, corpus: str) -> None:
        self._data, self._model, self._corpus = data, model, corpus
        self._rng, self._language = random.Random(0), corpora.languages(corpus).target
        kin = (each for each in (*DOMAINS, *CATALOGS) if each.endswith(self._language))
        self._others = [self._domain(each) for each in kin if each != corpus]
        split = "train" if corpus in CATALOGS else "dev"
        pairs = [*{pair.source: pair for pair in corpora.pairs(data, corpus, split)}.values()]
        self._rng.shuffle(pairs)
        single = (p for p in pairs if "\n" not in p.source and any(map(str.isalpha, p.source)))
        fitting = (p for p in single if max(map(len, self._tokens(p))) <= LONGEST)
        self._pairs = [*islice(fitting, SENTENCES)]
        self._short = [
            each for each in enumerate(self._pairs) if len(words(each[1].source)) <= SHORT
        ]

    def natural(self) -> Iterator[TrainingSentence]:
        """Each sentence with its own memory, and with some of the other kinds."""
        kinds = [self._smaller, self._smaller, self._few, self._other]
        is_catalog = self._corpus in CATALOGS
        count = PROSE_SENTENCES if self._corpus in DOMAINS[1:] else SENTENCES
        for number, pair in enumerate(self._pairs[:count]):
            if self._corpus == NEWS:
                shown = [self._other(number) for _ in range(4)]
            elif is_catalog:
                shown = [self._own(number), self._rng.choice([*kinds, self._referenced])(number)]
            else:
                shown = [self._own(number), *(kind(number) for kind in kinds)]
            yield TrainingSentence(number, self._tokens(pair), shown)

    def short(self) -> Iterator[TrainingSentence]:
        """Short sentences with one memory each, for the gate to decode."""
        kinds = [self._own, self._own, self._own, self._smaller, self._few, self._other]
        short = (each for each in self._short if len(words(each[1].source)) <= SHORT // 2)
        for number, pair in islice(short, DECODED):
            yield TrainingSentence(number, self._tokens(pair), [self._rng.choice(kinds)(number)])

    def repetitive(self) -> Iterator[TrainingSentence]:
        """Sentences that are close to others of their split, which is here the memory."""
        memory = self._domain(self._corpus, split="dev")
        for number, pair in enumerate(self._pairs[: 2 * PROSE_SENTENCES]):
            entries = memory.entries(pair.source, [pair.source])
            if entries and entries[0][0].score >= CLOSE:
                shown = Shown("repetitive", entries, self._lexicon_of(memory, number // FOLD))
                yield TrainingSentence(number, self._tokens(pair), [shown])

    def renamed(self) -> Iterator[TrainingSentence]:
        """Near twins of sentences, with terms that no model would guess.

        A term of both targets is renamed in both, and should be copied. One that only the entry has
        stands for the words in which the sources differ, and should not.
        """
        cases = []
        for number, pair in self._short[: 4 * EDITED]:
            for hit, _ in self._own(number).entries[:1]:
                if _twins(pair, hit):
                    entry, reference = hit.entry.target, pair.target
                    for is_shared in (False, True):
                        entry, reference = self._renamed(entry, reference, is_shared)
                    twin = Pair(hit.entry.source, entry)
                    cases.append((number, Pair(pair.source, reference), twin))
        for (number, pair, _), alone in zip(cases, self._made_up(cases), strict=True):
            other = self._other(number)
            shown = [
                Shown("renamed", alone),
                Shown("renamed", alone + other.entries, other.lexicon),
            ]
            yield TrainingSentence(number, self._tokens(pair), shown)

    def swapped(self) -> Iterator[TrainingSentence]:
        """Twins that differ in one word and its translation, which must not be copied."""
        own = [] if self._corpus == NEWS else [self._corpus]
        everything = [
            p for name in own or DOMAINS for p in corpora.pairs(self._data, name, "train")
        ]
        chosen = self._short[: 3 * EDITED]
        swaps = Swaps([p for p in everything if len(p.source) < 200] + [p for _, p in chosen])
        cases = []
        for number, pair in chosen:
            if twin := swaps.of(pair, self._rng):
                targets = twin.target, pair.target
                entry, reference = targets if number % 3 else self._renamed(*targets, True)
                cases.append((number, Pair(pair.source, reference), Pair(twin.source, entry)))
        return self._beside_others("swapped", cases)

    def extended(self) -> Iterator[TrainingSentence]:
        """An entry's source with another sentence joined to it, which must not be dropped."""
        cases = [(n, self._joined(known, new), known) for n, new, known in self._couples()]
        return self._beside_others("extended", cases)

    def shortened(self) -> Iterator[TrainingSentence]:
        """A sentence that is a part of an entry, whose other part must not be written."""
        cases = [(n, pair, self._joined(pair, other)) for n, pair, other in self._couples()]
        return self._beside_others("shortened", cases[: EDITED // 2])

    def _own(self, number: int, text: str | None = None) -> Shown:
        source, memory = self._pairs[number].source, self._domain(self._corpus)
        entries = memory.entries(text or source, [source])
        return Shown("own", entries, self._lexicon_of(memory, number // FOLD))

    def _smaller(self, number: int) -> Shown:
        source = self._pairs[number].source
        samples = [self._domain(self._corpus, size) for size in SIZES]
        sample = self._rng.choices(samples, (1, 2, 3))[0]
        entries = [] if sample.memory.lookup(source) else sample.entries(source)
        return Shown("smaller", entries, sample.lexicons.current())

    def _few(self, number: int) -> Shown:
        """The closest entries as a whole memory, or as corrections among unrelated entries."""
        closest = self._own(number).entries[:8]
        some = self._rng.sample(closest, min(len(closest), self._rng.randint(1, 3)))
        if self._rng.random() < 0.6:
            return Shown("few", self._rng.choice([closest[:1], some]))
        other = self._other(number)
        return Shown("few", closest[:1] + other.entries, other.lexicon)

    def _other(self, number: int, text: str | None = None) -> Shown:
        source = self._pairs[number].source
        size = self._rng.choice([None, None, None, *SIZES[:2]])
        memory = self._domain(self._rng.choice(self._others).corpus, size)
        return Shown("other", memory.entries(text or source, [source]), memory.lexicons.current())

    def _referenced(self, number: int) -> Shown:
        source, own = self._pairs[number].source, self._domain(self._corpus, SIZES[-1])
        own = self._rng.choice([own, self._domain(self._corpus)])
        references = [each for each in self._others if each.corpus in CATALOGS]
        theirs = [entry for each in references for entry in each.references(source)]
        lexicon = self._lexicon_of(own, number // FOLD, *references)
        return Shown("referenced", own.entries(source, [source]) + theirs, lexicon)

    @functools.lru_cache(4)  # noqa: B019
    def _lexicon_of(self, own: Domain, fold: int, *references: Domain) -> Lexicon:
        found = (own.memory.lookup(p.source) for p in self._pairs[fold * FOLD :][:FOLD])
        lexicons = Lexicons([own.memory], [each.memory for each in references])
        return lexicons.without([entry.id for entry in found if entry])

    def _beside_others(self, kind: str, cases: Sequence[tuple]) -> Iterator[TrainingSentence]:
        """Show each case's made-up entry alone or in another domain, and in its own."""
        for (number, pair, _), alone in zip(cases, self._made_up(cases), strict=True):
            other = self._other(number, pair.source)
            own = other if self._corpus == NEWS else self._own(number, pair.source)
            shown = [Shown(kind, alone + each.entries, each.lexicon) for each in (own, other)]
            shown[1] = self._rng.choice([shown[1], Shown(kind, alone)])
            yield TrainingSentence(number, self._tokens(pair), shown)

    def _made_up(self, cases: Sequence[tuple[int, Pair, Pair]]) -> list[Entries]:
        """For each case of a number, a sentence and an entry, that entry with its keys."""
        keys = make_keys(self._model, [self._masked(entry) for *_, entry in cases])
        return [
            [(Hit(_entry(entry), fuzzy_score(words(pair.source), words(entry.source))), its)]
            for (_, pair, entry), its in zip(cases, keys, strict=True)
        ]

    def _couples(self) -> Iterator[tuple[int, Pair, Pair]]:
        """Sentences without placeholders, each with its number and another such sentence."""
        plain = [each for each in self._short if self._masked(each[1])[0] == each[1].source]
        plain = [each for each in plain if len(each[1].source.split()) > 1]
        for number, pair in plain[:EDITED]:
            yield number, pair, self._rng.choice([p for n, p in plain if n != number])

    def _joined(self, known: Pair, other: Pair) -> Pair:
        first, second = (known, other) if self._rng.random() < 0.7 else (other, known)
        joiner = self._rng.choice(JOINERS)

        def side(start: str, language: str, rest: str) -> str:
            lowered = rest[0].lower() + rest[1:]
            is_lowered = joiner["en"] != ". " and lowered.split()[0] in self._vocabulary
            return start.rstrip(".:… ") + joiner[language] + (lowered if is_lowered else rest)

        source = side(first.source, "en", second.source)
        return Pair(source, side(first.target, self._language, second.target))

    def _renamed(self, entry: str, reference: str, is_shared: bool) -> tuple[str, str]:
        shared = _TERM.findall(reference)
        choices = [term for term in _TERM.findall(entry) if (term in shared) == is_shared]
        if not choices:
            return entry, reference
        old, new = self._rng.choice(choices), self._rng.choice(self._odd_terms)
        new = new.lower() if old.islower() else new.capitalize()
        return re.sub(rf"\b{old}\b", new, entry), re.sub(rf"\b{old}\b", new, reference)

    @functools.cached_property
    def _vocabulary(self) -> set[str]:
        return {word for p in self._pairs for word in f"{p.source} {p.target}".split()}

    @functools.cached_property
    def _odd_terms(self) -> list[str]:
        foreign = corpora.pairs(self._data, self._others[0].corpus, "dev")
        return sorted({term for pair in foreign for term in _TERM.findall(pair.target)})

    def _domain(self, corpus: str, size: int | None = None, split: str = "train") -> Domain:
        return domain(self._data, corpus, size, split)

    def _masked(self, pair: Pair) -> tuple[str, str]:
        return mask_pair(pair.source, pair.target, self._model.tokenizer.writes)

    def _tokens(self, pair: Pair) -> tuple[list[int], list[int]]:
        return tokenise_pair(self._model, *self._masked(pair))


def _entry(pair: Pair) -> Entry:
    return Entry(0, pair.source, pair.target, None, None, datetime.min, Origin(None, None), "")


def _twins(pair: Pair, hit: Hit) -> bool:
    """Whether a few words of the sources differ, and no more of the targets."""
    sources = Levenshtein.distance(words(pair.source), words(hit.entry.source))
    targets = Levenshtein.distance(words(pair.target), words(hit.entry.target))
    return hit.score >= 0.6 and 1 <= targets <= sources <= 3
