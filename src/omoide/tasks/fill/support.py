"""Telling whether the memory now has better matches than a translation was made with."""

from omoide.core.results import Request
from omoide.formats.catalogs.lock_records import Support, digest
from omoide.tasks.translate.plans.matches import exact_match
from omoide.tasks.translate.translator import Translator
from omoide.text.segmentation.sentences import sentences_in

LOWEST_SCORE = 0.5  # of a match that counts, as in CAT tools
_OTHER_CONTEXT = 0.999  # the score of an exact match that would not be approved


def support_for(translator: Translator, request: Request) -> Support:
    """Summarise the best match of a text, and of each of its sentences."""
    exact = exact_match(translator.memories, request.text, request.context)
    if exact:
        score = 1 if exact.context in (None, request.context) else _OTHER_CONTEXT
        return Support(score, _digest([exact.source], [exact.target]))
    sentences = sentences_in(request.text, translator.languages[0] or "en")
    texts = [request.text, *(sentences if len(sentences) > 1 else ())]
    matches = [m for text in texts if (m := translator.match(text)) and m.score >= LOWEST_SCORE]
    if not matches:
        return Support()
    score = round(sum(match.score for match in matches) / len(texts), 4)
    return Support(score, _digest([m.source for m in matches], [m.target for m in matches]))


def is_better(now: Support, then: Support) -> bool:
    """Whether the matches are closer, or are the same entries with a corrected translation."""
    has_same_sources = now.digest.partition(":")[0] == then.digest.partition(":")[0]
    return now.score > then.score or (
        now.score == then.score and has_same_sources and now.digest != then.digest
    )


def _digest(sources: list[str], targets: list[str]) -> str:
    return ":".join(digest(repr(texts))[:6] for texts in (sources, targets))
