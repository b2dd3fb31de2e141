"""Finds a positive passage and a hard negative for each of a user's questions."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from omoide.core.errors import InputError
from omoide.formats.questions import LabelledQuestion
from omoide.methods.retrieval.training.shared.corpus import Asked, Corpus

SEARCHED = 100  # of BM25's hits, for one that holds an answer

logger = logging.getLogger(__name__)


def link(corpus: Corpus, questions: Sequence[LabelledQuestion]) -> list[Asked]:
    """A question's positive is the passage that it names, or else BM25's best with its answer."""
    labelled, linked = _labelled(corpus), []
    _check_labels(corpus, questions, labelled)
    found = corpus.found(corpus.bm25, [each.text for each in questions], SEARCHED)
    for question, hits in zip(questions, found, strict=True):
        own = labelled.get(question.passage or "", [])
        likely = [*(place for place in hits if place in own), *own] or hits
        positive = next(corpus.holding(question.answers, likely), likely[0] if own else None)
        if positive is not None:
            others = (place for place in hits if place != positive and place not in own)
            wrong = (p for p in others if p not in corpus.holding(question.answers, [p]))
            linked.append(Asked(question.text, question.answers, positive, next(wrong, None)))
    if len(linked) < len(questions):
        cause = (
            f"For {len(questions) - len(linked):,} of {len(questions):,} questions, a search by "
            "their words found no passage with the answer"
        )
        if not linked:
            raise InputError(f"{cause}; give answers as the documents spell them.")
        logger.warning("%s; they are left out.", cause)
    return linked


def _labelled(corpus: Corpus) -> dict[str, list[int]]:
    """The places that each passage_id stands for. Several entries may share a name."""
    named = defaultdict(list)
    for entry, place in corpus.every_entry:
        if entry.name:
            named[entry.name].append(place)
    if len(corpus.memories) > 1:  # Each numbers its entries from 1.
        return dict(named)
    marks = ("#",) if named else ("#", "")  # Among names, a bare number would be a name too.
    return {f"{mark}{e.id}": [place] for e, place in corpus.every_entry for mark in marks} | named


def _check_labels(
    corpus: Corpus, questions: Sequence[LabelledQuestion], labelled: dict[str, list[int]]
) -> None:
    given = [(each, labelled.get(each.passage)) for each in questions if each.passage]
    if unknown := [each for each, places in given if not places]:
        cause = (
            f"{len(unknown):,} of {len(given):,} values of passage_id, such as "
            f"{unknown[0].passage!r:.60}, are not in the memory"
        )
        advice = "give an entry's name or, with one memory, its number as `search` shows it: #12."
        if len(unknown) == len(questions) and not any(each.answers for each in unknown):
            raise InputError(f"{cause}; {advice}")
        logger.warning("%s, and are ignored; %s", cause, advice)
    fits = [bool([*corpus.holding(q.answers, own)]) for q, own in given if own and q.answers]
    if fits.count(False) > len(fits) / 2:  # A few are merely worded otherwise.
        logger.warning(
            "%s questions name a passage that lacks their answer; check their passage_id.",
            f"{fits.count(False):,} of {len(fits):,}",
        )
