"""Using an entry, or one of its sentences, for a text that differs only in its form.

The form is the case of initials or of the whole text, a final colon, ellipsis or stop, and where
the lines break. No person has seen the result, so it is never approved.
"""

from dataclasses import replace
from functools import lru_cache

from omoide.core.entries import Entry
from omoide.methods.translation.backend import ScoringBackend
from omoide.search.alignment.sentences import aligned_sentences
from omoide.tasks.translate.plans.matches import entries_holding, exact_match
from omoide.tasks.translate.plans.part import Part
from omoide.tasks.translate.plans.plan import Plan
from omoide.text import casing
from omoide.text.checks.faults import Checked
from omoide.text.final_marks import kind_of, split_mark, usual_mark, with_mark
from omoide.text.segmentation.words import canonical, words
from omoide.text.segmentation.wrapping import unwrap, wrapped_spans
from omoide.text.syntax.accelerators import pair_without_accelerators
from omoide.text.syntax.respelling import respelt
from omoide.text.traced import Traced

# What each difference leaves of the confidence.
OTHER_CASE = 0.97
OTHER_MARK = 0.95  # "Scale:" is a noun, and "Scale" may be a verb.
OTHER_PLACE = 0.95  # A sentence may refer to those around it in its entry.
AMBIGUOUS_CASE = 0.7  # Alone, "IT" may not be "It", nor "polish" "Polish".

LONGEST_AMBIGUOUS = 3  # letters of a word in capitals, which may be an acronym


def of_entry(part: Part) -> Plan | None:
    for entry in entries_holding(part):
        if found := _adapted(part, entry, entry.source, entry.target):
            # The retriever offers one entry for each source, whatever its context.
            fit = part.context and exact_match(part.planner.memories, entry.source, part.context)
            return (_adapted(part, fit, fit.source, fit.target) if fit else None) or found
    return None


def of_sentence(part: Part) -> Plan | None:
    """One sentence or line of a longer entry, or an entry that is wrapped in another way."""
    for entry in entries_holding(part):
        found = _in_entry(part, entry) if _letters(part.text) in _letters(entry.source) else None
        if found:
            return replace(found, confidence=found.confidence * OTHER_PLACE)
    return None


def _in_entry(part: Part, entry: Entry) -> Checked | None:
    planner, source, target = part.planner, entry.source.strip(), entry.target.strip()

    def log_prob(sentence: str, translation: str) -> float:
        backend = planner.sentences().candidates.backend
        if not isinstance(backend, ScoringBackend):
            return 0.0  # A tie confirms nothing.
        return backend.scores(sentence, [translation])[0]

    for link in aligned_sentences(source, target, planner.languages):
        found = _adapted(part, entry, link.source, link.target)
        if found and link.is_confirmed(planner.lexicon(), log_prob):
            return found
    is_wrapped = wrapped_spans(source, planner.languages[0] or "en") == [(0, len(source))]
    return _adapted(part, entry, unwrap(source), unwrap(target)) if is_wrapped else None


def _adapted(part: Part, entry: Entry, source: str, target: str) -> Checked | None:
    """The target for the part's text, if that is a variant of the source."""
    text, language = part.text, part.planner.languages[1]
    if _letters(text) != _letters(source) or not part.planner.fits_formality(source, target):
        return None
    source, target = pair_without_accelerators(canonical(source), target.strip())
    (own, mark), (theirs, old_mark) = split_mark(canonical(text)), split_mark(source)
    pair, confidence = replace(entry, source=theirs, target=target), 1.0
    is_same_case = respelt(pair, own) is not None
    result = respelt(pair, own, casing.fold)
    if result and mark != old_mark:
        marked = (hit.entry for hit in part.planner.retriever.retrieve(mark)) if mark else ()
        result = with_mark(result, old_mark, usual_mark(mark, marked))
        confidence *= OTHER_CASE if kind_of(mark) == kind_of(old_mark) else OTHER_MARK
    if not result:
        return None
    if is_same_case:
        return Checked(Traced.of(result, entry), confidence=confidence)
    if casing.is_in_capitals(text):
        output = casing.in_capitals(Traced.of(result, entry), language, text)
    elif casing.differ_in_initials(own, theirs):
        others = (hit.entry.target for hit in part.planner.retriever.retrieve(text))
        output = Traced.of(casing.with_initial_of(own, pair, result, language, others), entry)
    else:
        return None
    return Checked(output, confidence=confidence * case_confidence(own))


def case_confidence(text: str) -> float:
    """What is left of the confidence if a text is translated as though it had another case."""
    found = casing.WORD.findall(casing.prose(text))
    word = found[0] if len(found) == 1 else ""
    is_ambiguous = word.islower() or (word.isupper() and len(word) <= LONGEST_AMBIGUOUS)
    return AMBIGUOUS_CASE if is_ambiguous else OTHER_CASE


@lru_cache(maxsize=4096)
def _letters(text: str) -> str:
    """What all variants of a text share, which is quick to compare."""
    return casing.fold("".join(word for word in words(text) if word[0].isalnum()))
