"""The passages that a retriever is trained on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import regex

from omoide.core.entries import Entry
from omoide.core.errors import InputError
from omoide.core.ranking import IDS_PER_MEMORY, Ranker
from omoide.core.workers import batched
from omoide.memory.memory import Memory
from omoide.methods.retrieval.bm25 import Bm25
from omoide.methods.retrieval.resources import Setup, stack_ranker
from omoide.search.lexical.documents import document, languages_of
from omoide.text.answers import spaced_tokens
from omoide.text.segmentation.sentences import split_sentences
from omoide.text.segmentation.terms import UNSPACED

FEWEST_PASSAGES = 10
QUERY_WORDS = range(4, 81)  # of a sentence that serves as a query
_READ = 4000  # characters of a passage; an encoder reads fewer
_QUERIES = 512  # searched together
_WORD = regex.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+", regex.V1)


@dataclass(frozen=True)
class Asked:
    """A labelled query. Its passages are indices of the corpus, and its repr identifies a run."""

    text: str
    answers: tuple[str, ...]
    positive: int
    negative: int | None = None  # BM25's best that is wrong


class Corpus:
    """The distinct passages of the memories. A passage's place is its index in `entries`."""

    def __init__(self, memories: Sequence[Memory], setup: Setup) -> None:
        self.memories, self.setup = memories, setup
        self.entries: list[Entry] = []
        self.places: dict[int, int] = {}  # by the ids that a stack's ranker gives
        self.every_entry: list[tuple[Entry, int]] = []  # copies too, each with its place
        seen: dict[str, int] = {}
        for rank, memory in enumerate(memories):
            for entry in memory:
                place = seen.setdefault(document(entry), len(seen))
                self.places[entry.id + rank * IDS_PER_MEMORY] = place
                self.every_entry.append((entry, place))
                if place == len(self.entries):
                    self.entries.append(entry)
        if len(self) < FEWEST_PASSAGES:
            raise InputError(
                f"Training takes at least {FEWEST_PASSAGES} distinct passages, and there "
                f"{'is' if len(self) == 1 else 'are'} {len(self)}; add documents with `omoide add`."
            )
        self._language = languages_of(memories[0])[0] or "en"
        self._tokens: dict[int, str] = {}

    def __len__(self) -> int:
        return len(self.entries)

    def documents(self, places: Iterable[int]) -> list[str]:
        return [document(self.entries[place]) for place in places]

    def sentences(self, place: int) -> list[str]:
        """A passage's sentences, which concatenate to its text."""
        text = self.entries[place].text
        sentences = split_sentences(text[:_READ], self._language)
        return [*sentences[:-1], sentences[-1] + text[_READ:]]

    def rewrite(self, place: int, text: str) -> None:
        self.entries[place] = replace(self.entries[place], source=text)
        self._tokens.pop(place, None)

    def holding(self, texts: Sequence[str], places: Iterable[int]) -> Iterator[int]:
        """Those of the places whose passage contains one of the texts."""
        wanted = [spaced_tokens(text) for text in texts]
        for place in places:
            if (tokens := self._tokens.get(place)) is None:
                tokens = self._tokens[place] = spaced_tokens(document(self.entries[place]))
            if any(each in tokens for each in wanted):
                yield place

    def found(self, ranker: Ranker, queries: Sequence[str], k: int) -> Iterator[list[int]]:
        """Search for each query, and yield the places of its hits, best first."""
        for batch in batched(queries, _QUERIES):
            for ranking in ranker.rank(batch, k):
                yield list(dict.fromkeys(self.places[id] for id, _ in ranking if id in self.places))

    @cached_property
    def bm25(self) -> Ranker:
        return stack_ranker(Bm25(), self.memories, self.setup)


def words_of(sentence: str) -> list[tuple[int, int]]:
    """The span of each word. In a script without spaces, two characters count as a word."""
    return [each.span() for each in _WORD.finditer(sentence)]


def is_query(sentence: str) -> bool:
    return len(words_of(sentence)) in QUERY_WORDS


def queries_among(sentences: Sequence[str]) -> list[int]:
    """The indices of the sentences that can serve as a query, if their passage has several."""
    return [p for p, each in enumerate(sentences) if is_query(each)] if len(sentences) > 1 else []
