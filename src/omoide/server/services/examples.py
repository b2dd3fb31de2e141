"""Diffing each entry behind a translation against the closest part of the input."""

from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from omoide.core.entries import Entry
from omoide.core.results import Translation
from omoide.search.lexical.fuzzy import INEXACT
from omoide.tasks.report.differences import DiffSpan, marked
from omoide.text.segmentation.sentences import LONGEST_ENTRY, split_lines, split_sentences
from omoide.text.segmentation.words import canonical, words


@dataclass(frozen=True)
class ComparedEntry:
    entry: Entry
    score: float
    input: list[DiffSpan]
    source: list[DiffSpan]


def compared(translation: Translation, language: str) -> list[ComparedEntry]:
    if not translation.entries:
        return []
    whole = translation.source
    lines = split_lines(whole)
    sentences = [each for line in lines for each in split_sentences(line, language)]
    parts = [*dict.fromkeys(canonical(each) for each in (*sentences, *lines, whole))]
    parts = [part for part in parts if len(part) <= LONGEST_ENTRY] or parts
    split = [words(part) for part in parts]

    def beside(entry: Entry) -> ComparedEntry:
        scorer = Levenshtein.normalized_similarity
        _, score, place = process.extractOne(words(entry.source), split, scorer=scorer)
        is_exact = parts[place] == canonical(entry.source) and not entry.is_reference
        score = 1.0 if is_exact else min(score, INEXACT)
        return ComparedEntry(entry, round(score, 4), *marked(parts[place], entry.source))

    return list(map(beside, translation.entries))
