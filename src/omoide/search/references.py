"""What other software's catalogs offer for a sentence: close entries, and whole translations."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from rapidfuzz.distance import Indel

from omoide.core.entries import REFERENCES, Entry, Hit, Origin
from omoide.memory.memory import Memory
from omoide.memory.references.merged import votes_for
from omoide.memory.references.votes import Vote, projects, tally
from omoide.search.lexical.fuzzy import INEXACT, FuzzyRetriever, Quota
from omoide.text.labels import adapted, label_of
from omoide.text.segmentation.sentences import LONGEST_ENTRY
from omoide.text.segmentation.words import words

QUOTA = Quota(closest=6, covering=12, most_covering=12)  # Their kNN keys are made on demand.
_UNDATED = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True, slots=True)
class Proposal:
    """A translation that the references have for the very text that was asked."""

    text: str  # with that text's case, final punctuation and placeholders
    entry: Entry  # as one of the catalogs has it
    votes: int  # the projects that use it
    total: int  # the votes for all translations of the text

    @property
    def confidence(self) -> float:
        """Its smoothed share of the votes, which never reaches 1."""
        return (self.votes + 1) / (self.total + 1.5)


class References:
    """The merged references, behind the retriever of the user's own memories.

    Where the user's memory has a label, in any spelling, the references are silent on it.

    Args:
        memory: What `open_references` gave.
        own: Retrieves the user's entries.
        rank: The number of the user's memories.
    """

    def __init__(self, memory: Memory, own: FuzzyRetriever | None = None, rank: int = 0) -> None:
        self.memory = memory
        self._own, self._rank = own or FuzzyRetriever([]), rank
        self._retriever = FuzzyRetriever([memory], QUOTA)
        self._language = memory.languages[1] or ""

    def prepare(self) -> None:
        self._own.prepare()
        self._retriever.prepare()

    def retrieve(self, text: str) -> Sequence[Hit]:
        """The user's hits, and then the references', each closest first.

        A reference must add something: a closer match, or a word that the user's hits lack.
        """
        own = self._own.retrieve(text)
        known = {label_of(hit.entry.source) for hit in own}
        closest = max((hit.score for hit in own), default=0)
        lacking = set(filter(str.isalpha, words(text))).difference(
            *(words(hit.entry.source) for hit in own)
        )
        return [*own] + [
            Hit(hit.entry, min(hit.score, INEXACT), self._rank, is_reference=True)
            for hit in self._retriever.retrieve(text)
            if (hit.score > closest or not lacking.isdisjoint(words(hit.entry.source)))
            and label_of(hit.entry.source) not in known
        ]

    def proposals(self, text: str) -> list[Proposal]:
        """The catalogs' translations of this very text, most votes first."""
        groups = tally(votes_for(self.memory, text)) if len(text) <= LONGEST_ENTRY else []
        label = label_of(text) if groups else None
        if not groups or any(label_of(h.entry.source) == label for h in self._own.retrieve(text)):
            return []
        total = sum(map(projects, groups))
        return [each for group in groups if (each := self._proposal(text, group, total))]

    def _proposal(self, text: str, group: list[Vote], total: int) -> Proposal | None:
        """Adapt the spelling that is closest to the text, so that the least has to be guessed."""

        def likeness(vote: Vote) -> tuple[bool, float]:
            has_its_case = vote.source.lstrip("&_~")[:1] == text.lstrip("&_~")[:1]
            return has_its_case, Indel.normalized_similarity(vote.source, text)

        for vote in sorted(group, key=likeness, reverse=True):
            origin = Origin(vote.file, vote.line)
            entry = Entry(
                vote.id, vote.source, vote.target, None, None, _UNDATED, origin, REFERENCES
            )
            if translation := adapted(entry, text, self._language):
                return Proposal(translation, entry, projects(group), total)
        return None
