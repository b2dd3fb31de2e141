"""Translating a text without its inline tags, and placing them by word alignment.

So the text finds its exact match, and the model sees a plain sentence. Where the backend cannot
align, or the tags find no valid places, they are masked like any other placeholder.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from omoide.core.entries import Entry
from omoide.search.alignment.projection import Placement, TokenLinks, project
from omoide.search.lexical.fuzzy import fuzzy_score
from omoide.tasks.translate.plans.matches import RESPELLING_SCORE, entries_holding, exact_match
from omoide.tasks.translate.plans.part import Part
from omoide.tasks.translate.plans.plan import Composite, Plan, fixed
from omoide.text.checks.faults import Checked, Fault
from omoide.text.segmentation.words import words
from omoide.text.syntax.inline_tags import Untagged, tagged, untagged
from omoide.text.syntax.respelling import respelt
from omoide.text.syntax.validity import mismatches
from omoide.text.traced import Traced

LEAST_CONFIDENCE = 0.25  # A placement that is less sure has a warning.
CLOSE_SCORE = 0.5

Projection = Callable[[str], Sequence[Placement] | None]  # of the tags into a translation


def untagged_match(part: Part) -> Plan | None:
    """An entry that differs from the text only in its inline tags."""
    source = untagged(part.text)
    match = source and next(_matches(part, source.text.strip()), None)
    if not (source and match):
        return None
    return _with_tags(part.text, _projection(part, source), match)


def without_tags(part: Part) -> Plan | None:
    source = untagged(part.text)
    if source is None or _is_tagged_in_memory(part, source) or not part.planner.sentences().aligner:
        return None
    # A plan is carried out several times: for its output, its segments and its alternatives.
    projection = cache(_projection(part, source))
    masked = cache(lambda: part.planner.sentences().translate([part.text])[0])
    return Composite(
        [part.plan_variant(source.text)],
        lambda done: _with_tags(part.text, projection, *done) or masked(),
    )


def _is_tagged_in_memory(part: Part, source: Untagged) -> bool:
    """Whether the closest entry has tags in the same places, so that masking keeps its wording."""
    hits = part.planner.retriever.retrieve(part.text)
    entry = untagged(hits[0].entry.source) if hits and hits[0].score >= CLOSE_SCORE else None
    if entry is None:
        return False
    with_tags = fuzzy_score(_words_and_tags(source), _words_and_tags(entry))
    return with_tags > fuzzy_score(words(source.text), words(entry.text))


def _words_and_tags(source: Untagged) -> list[str]:
    marks = [replace(pair, opening=" ⟦ ", closing=" ⟧ ") for pair in source.pairs]
    return words(tagged(Traced.of(source.text), marks).text)


def _matches(part: Part, text: str) -> Iterator[Checked]:
    fits = part.planner.fits_formality
    entry = exact_match(part.planner.memories, text, part.context)
    if entry and fits(entry.source, entry.target):
        yield fixed(entry.target.strip(), entry)
    for entry in entries_holding(replace(part, text=text), RESPELLING_SCORE):
        if (target := respelt(_untagged_entry(entry), text)) is not None and fits(text, target):
            yield fixed(target, entry)


def _untagged_entry(entry: Entry) -> Entry:
    source, target = untagged(entry.source), untagged(entry.target)
    return replace(entry, source=source.text, target=target.text) if source and target else entry


def _projection(part: Part, source: Untagged) -> Projection:
    """It loads the model only if it needs an alignment."""

    def align(ours: str, theirs: str) -> TokenLinks | None:
        aligner = part.planner.sentences().aligner
        return aligner(ours, theirs) if aligner else None

    return partial(project, source, align=align)


def _with_tags(text: str, projection: Projection, result: Checked) -> Checked | None:
    bare = result.output.strip()
    if not (placements := projection(bare.text)):
        return None
    output = tagged(bare, [each.pair for each in placements])
    if mismatches(text, output.text):
        return None
    faults = [
        Fault(
            "placeholder", f"The tags around “{bare.text[pair.start : pair.end]}” may be misplaced."
        )
        for pair, confidence in placements
        if confidence < LEAST_CONFIDENCE
    ]
    confidence = math.prod((each.confidence for each in placements), start=result.confidence)
    return replace(result, output=output, faults=(*result.faults, *faults), confidence=confidence)
