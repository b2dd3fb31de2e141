"""Vocabulary projection of a retriever's vectors, to explain why it misses a passage."""

import os
from typing import Literal

from omoide.core.entries import Entry
from omoide.core.errors import InputError
from omoide.core.inspection import InspectedPassage, Inspection
from omoide.core.progress import Progress, silent
from omoide.core.ranking import Ranking
from omoide.core.results import SearchHit
from omoide.memory.memory import Memory, StrPath
from omoide.methods.retrieval.bm25 import Bm25
from omoide.methods.retrieval.dense import Dense, DenseRanker
from omoide.methods.retrieval.resources import Setup
from omoide.methods.retrieval.vocabulary_projection.projection import last_held_rank, ranks_of
from omoide.methods.retrieval.vocabulary_projection.words import ProjectedText
from omoide.models.encoders.heads import load_head
from omoide.search.lexical.documents import document, languages_of
from omoide.text.limits import require_text
from omoide.text.segmentation.stop_words import stop_words
from omoide.text.segmentation.terms import Analyser

DEPTH = 1000  # of the rankings in which a passage is looked up
DEFAULT_TOP = 20

Reason = Literal["named", "bm25", "dense"]


class Inspector:
    """Projects a retriever's vectors onto the vocabulary, to show what they keep and lose.

    Args:
        memory: One memory of passages: a `Memory`, its folder, or a document.
        retriever: The encoder to inspect: a Hugging Face name or a folder.
        head: The masked language model that the retriever was trained from, whose output layer does
            the projection.
        engine: "onnx" (int8; the default on a CPU) or "torch".
        device: The device that PyTorch runs on, such as "cuda".
        progress: Receives the progress of long steps, such as indexing.
    """

    def __init__(
        self,
        memory: Memory | StrPath,
        *,
        retriever: StrPath | None = None,
        head: StrPath | None = None,
        engine: str | None = None,
        device: str | None = None,
        progress: Progress = silent,
    ) -> None:
        if not isinstance(memory, Memory | str | os.PathLike):
            raise InputError("One memory is inspected at a time; pass just one.")
        self.memory = (
            memory if isinstance(memory, Memory) else Memory.open(memory, progress=progress)
        )
        setup = Setup(os.fspath(retriever) if retriever else None, engine, device, progress)
        self._encoder = Dense().encoder(setup)
        self._head = load_head(self._encoder, os.fspath(head) if head else None, progress)
        self._dense = DenseRanker(self.memory, self._encoder, setup)
        self._bm25 = Bm25().ranker(self.memory, setup)

    def inspect(
        self, query: str, k: int = 3, passage: int | None = None, top: int = DEFAULT_TOP
    ) -> Inspection:
        """Project a query, its best dense hits, and BM25's best hit if those do not include it.

        Args:
            query: The text that was searched for.
            k: How many dense hits to inspect.
            passage: The id of another entry to inspect, whatever its rank.
            top: How many tokens of each vector to list and compare.
        """
        if not require_text(query).strip():
            raise InputError("The query is empty; give some words to search for.")
        if k < 1 or top < 1:
            raise InputError(f"k is {k} and top is {top}; ask for 1 or more of each.")
        if passage is not None and not (0 < passage < 1 << 63 and self.memory.get([passage])):
            raise InputError(
                f"{self.memory.path} has no entry {passage}; `omoide search` shows each hit's id."
            )
        depth = max(DEPTH, k)
        (dense,), (lexical,) = (each.rank([query], depth) for each in (self._dense, self._bm25))
        reasons = _chosen(passage, dense[:k], lexical)
        entries = {entry.id: entry for entry in self.memory.get(reasons)}

        encoder, language = self._encoder, languages_of(self.memory)[0]
        analyser = Analyser(language)
        reading = encoder, encoder.vocabulary.content(stop_words(language)), analyser
        ranks = ranks_of(self._head.logits(encoder.queries([query], raw=True))[0])
        asked = ProjectedText(query, encoder.recipe.query_prefix, ranks, *reading)
        held, terms = asked.top(top), set(analyser.terms(query))
        held_ids = {token.id for token in held}

        def inspected(entry: Entry) -> InspectedPassage:
            text = document(entry)
            ranks = ranks_of(self._head.logits(encoder.passages([text], raw=True))[0])
            own = ProjectedText(text, encoder.recipe.passage_prefix, ranks, *reading, terms)
            holds = own.top(top)
            shared = tuple(token for token in holds if token.id in held_ids)
            score = dict(dense).get(entry.id)
            if score is None:
                score = float(encoder.queries([query])[0] @ encoder.passages([text])[0])
            return InspectedPassage(
                SearchHit(entry, score),
                reasons[entry.id],
                _rank(entry, dense),
                _rank(entry, lexical),
                own.projection(holds, {token.id for token in shared}),
                shared,
                tuple(token for token in held if not token.in_text and token.id in own.tokens),
            )

        return Inspection(
            query=query,
            retriever=encoder.name,
            head=self._head.kind,
            head_model=self._head.checkpoint.name,
            vocabulary=len(ranks),
            threshold=last_held_rank(len(ranks)),
            depth=depth,
            vector=asked.projection(held),
            # An entry may have been removed since it was ranked.
            passages=tuple(inspected(entries[id]) for id in reasons if id in entries),
        )


def _chosen(named: int | None, best: Ranking, lexical: Ranking) -> dict[int, Reason]:
    """Map the ids of the passages to show to the reason for each, with the missed ones first."""
    reasons: dict[int, Reason] = {} if named is None else {named: "named"}
    if lexical and lexical[0][0] not in dict(best):
        reasons.setdefault(lexical[0][0], "bm25")
    for id, _ in best:
        reasons.setdefault(id, "dense")
    return reasons


def _rank(entry: Entry, ranking: Ranking) -> int | None:
    return next((rank for rank, (id, _) in enumerate(ranking, 1) if id == entry.id), None)
