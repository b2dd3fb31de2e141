"""Translating sentences with a backend: mask, generate, check, retry, and select the best."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import cast

from omoide.core.entries import Hit
from omoide.methods.translation.backend import (
    AligningBackend,
    Backend,
    Effort,
    Generated,
    MaskedSegment,
    ScoringBackend,
    WritingBackend,
)
from omoide.search.alignment.projection import Aligner
from omoide.search.references import Proposal
from omoide.tasks.translate.nbest import combined
from omoide.text.checks.constraints import LexicalConstraints
from omoide.text.checks.faults import FAULT_DISCOUNT, Attempt, Checked, check, with_terms_checked
from omoide.text.checks.glossary import Glossary
from omoide.text.checks.masking import Masked, has_words, mask, mask_pair
from omoide.text.checks.negation import Polarity
from omoide.text.checks.placeholder_order import restore
from omoide.text.checks.retry_masking import MaskLevel, mask_at_level
from omoide.text.segmentation.sentences import edges, halve, split_at_stops
from omoide.text.segmentation.words import words
from omoide.text.style.style import Style
from omoide.text.syntax.accelerators import without_accelerator
from omoide.text.syntax.validity import mismatches
from omoide.text.traced import Traced

LONGEST_SENTENCE = 128  # tokens; small models drop parts of longer ones
LONGEST_PART = 64  # of a sentence that has to be cut
RETRY_BEAM = 4
# Lost text weighs more than a misplaced word. A guessed letter, a copied example or the wrong
# form of address weighs nothing, because a retry would not be more reliable.
_FAULT_WEIGHTS = {"guess": 0, "copy": 0, "formality": 0, "dropped": 3, "loop": 3, "number": 2}

Translations = dict[str, Checked]  # by their source
Strategy = Callable[["SentenceTranslator", Translations], Translations]


@dataclass(frozen=True)
class SentenceTranslator:
    """The steps around a backend."""

    backend: Backend
    retrieve: Callable[[str], Sequence[Hit]] = lambda _: ()
    glossary: Glossary | None = None
    count: int = 1  # of the translations wanted for a sentence: the best and its alternatives
    raw: bool = False  # whether to leave out masking, checks and retries
    may_end_sentences: bool = False  # whether an output may add a final stop to its source's text
    fast: bool = False  # whether to skip the second pass
    propose: Callable[[str], Sequence[Proposal]] = lambda _: ()  # the references' translations
    style: Style = field(default_factory=Style)

    def translate(self, sentences: Sequence[str]) -> list[Checked]:
        if self.raw or not self.backend.writes_text:
            segments = [self._segment(text, Masked(text)) for text in dict.fromkeys(sentences)]
            done = self._generate(segments, Effort(self.count), lambda each: Checked(each.output))
            return [done[each] for each in sentences]
        results = self.translate_parts([self._short_enough(each) for each in sentences])
        return list(map(self._with_proposals, sentences, results))

    def proposed(self, text: str) -> list[Checked]:
        """The references' translations of a sentence that pass the checks, most votes first."""
        found = (
            self.styled(text, Checked(Traced.of(each.text, each.entry), confidence=each.confidence))
            for each in self.propose(text)
            if not mismatches(text, each.text)
        )
        return [each for each in found if not with_terms_checked(self.glossary, text, each).faults]

    def styled(self, text: str, result: Checked) -> Checked:
        """A candidate with the memory's form of address and typography."""
        backend = self.backend
        scores = backend.scores if isinstance(backend, ScoringBackend) else None
        return self.style.apply(text, result, scores)

    def _with_proposals(self, text: str, own: Checked) -> Checked:
        """What other software has for this very sentence goes before the backend's own."""
        distinct: dict[str, Checked] = {}
        for each in (*self.proposed(text), own, *own.alternatives):
            distinct.setdefault(each.output.text, each)
        best, *others = distinct.values()
        return own if best is own else replace(best, alternatives=tuple(others[: self.count - 1]))

    def translate_parts(self, sentences: Sequence[list[str]]) -> list[Checked]:
        """Translate the parts of all sentences together, and rejoin them with their whitespace."""
        texts = dict.fromkeys((part.strip() for parts in sentences for part in parts), ())
        done = self.attempt(texts, MaskLevel.NONE, Effort(self.count)) if texts else {}
        for strategy in RETRIES:
            if failed := {text: result for text, result in done.items() if penalty(result)}:
                done |= {t: select(done[t], other) for t, other in strategy(self, failed).items()}

        def spaced(part: str) -> list[Checked]:
            before, text, after = edges(part)
            return [Checked(Traced.of(before)), done[text], Checked(Traced.of(after))]

        return [
            combined([each for part in parts for each in spaced(part)], Checked.join, self.count)
            for parts in sentences
        ]

    def attempt(
        self, lost: Mapping[str, Sequence[str]], level: MaskLevel, effort: Effort
    ) -> Translations:
        """Mask, generate and check once. `lost` maps each text to what its last output omitted."""
        glossary, polarity = self.glossary, Polarity.of(self._writer.languages)
        results, segments = {}, []
        for text in lost:
            masked = mask_at_level(text, self._writer.can_write, level, lost[text], glossary)
            if not has_words(masked.text):
                results[text] = Checked(restore(masked, Traced.of(masked.text))[0])
                continue
            constraints = None
            if level is not MaskLevel.NONE:
                terms = glossary.terms_in(text) if glossary else []
                constraints = LexicalConstraints(
                    masked, [t for t in terms if t.is_in(masked.text)], polarity
                )
            segments.append(self._segment(text, masked, constraints))
        judge = partial(check, polarity=polarity, may_end=self.may_end_sentences)
        results |= self._generate(segments, effort, judge)
        return {text: with_terms_checked(glossary, text, results[text]) for text in lost}

    @property
    def aligner(self) -> Aligner | None:
        return self.backend.aligner if isinstance(self.backend, AligningBackend) else None

    def assess(self, pairs: Sequence[tuple[str, str]]) -> list[Checked]:
        """Judge sentences with their given translations. The caller checks the placeholders."""
        writes = self.backend.writes_text
        can_write = self._writer.can_write if writes else lambda _: True
        polarity = Polarity.of(self._writer.languages) if writes else None
        results = []
        for source, text in pairs:
            masked = mask(without_accelerator(source).strip(), can_write)
            _, output = mask_pair(source, text, can_write)
            lengths = len(words(source)), len(words(text))
            attempt = Attempt(masked, Traced.of(output), (), (), *lengths)
            found = check(attempt, polarity).faults if has_words(masked.text) else ()
            faults = (each for each in found if each.kind not in ("placeholder", "order"))
            results.append(Checked(Traced.of(text)).with_faults(faults))
        return results

    @property
    def _writer(self) -> WritingBackend:
        return cast(WritingBackend, self.backend)

    def _segment(
        self, text: str, masked: Masked, constraints: LexicalConstraints | None = None
    ) -> MaskedSegment:
        return MaskedSegment(text, masked, partial(self.retrieve, text), constraints)

    def _short_enough(self, text: str, longest: int = LONGEST_SENTENCE) -> list[str]:
        if len(text) < 2 or self._writer.fits(mask(text, self._writer.can_write).text, longest):
            return [text]
        return [part for half in halve(text) for part in self._short_enough(half, LONGEST_PART)]

    def _generate(
        self, segments: Sequence[MaskedSegment], effort: Effort, judge: Callable[[Attempt], Checked]
    ) -> Translations:
        def judged(segment: MaskedSegment, candidate: Generated) -> Checked:
            result = judge(candidate.attempt)
            faults = (*candidate.faults, *result.faults)
            result = replace(result, faults=faults, score=candidate.score)
            confidence = self._likelihood(segment, candidate) * FAULT_DISCOUNT ** len(faults)
            result = replace(result, details=candidate.details, confidence=confidence)
            return self.styled(segment.text, result)

        candidates = self.backend.generate(segments, effort)
        return {
            segment.text: replace(
                judged(segment, best), alternatives=tuple(judged(segment, each) for each in others)
            )
            for segment, (best, *others) in zip(segments, candidates, strict=True)
        }

    def _likelihood(self, segment: MaskedSegment, candidate: Generated) -> float:
        if self.backend.writes_text:
            return math.exp(min(candidate.score, 0.0))
        return hits[0].score if (hits := segment.hits()) else 0.0


def penalty(result: Checked) -> int:
    return sum(_FAULT_WEIGHTS.get(fault.kind, 1) for fault in result.faults)


def select(current: Checked, retried: Checked) -> Checked:
    """The translation with the lower penalty; the earlier one in a tie."""
    # The same words around arguments in another order have another meaning.
    if current.has("order") and retried.output.text == current.output.text:
        return current
    return min(current, retried, key=penalty)


def _retry_constrained(
    translator: SentenceTranslator, failed: Translations, level: MaskLevel, uses_memory: bool = True
) -> Translations:
    """Search again with a beam, under lexical constraints."""
    has_memory = translator.backend.uses_memory
    if not (uses_memory or has_memory):  # The previous strategy already ran without a memory.
        return {}
    lost = {
        text: [fault.lost for fault in result.faults if fault.lost]
        for text, result in failed.items()
        # Forcing an entry's wording into the right order would swap the arguments' roles.
        if not (uses_memory and has_memory and result.has("order"))
    }
    return translator.attempt(lost, level, Effort(translator.count, RETRY_BEAM, uses_memory))


def _retry_in_parts(translator: SentenceTranslator, failed: Translations) -> Translations:
    """Cut each sentence at its stops or, if it is long, in halves."""

    def parts_of(text: str, result: Checked) -> list[str]:
        if len(parts := split_at_stops(text)) > 1:
            return parts
        fewest_words = 12 if result.has("dropped", "loop") else 30
        return halve(text) if len(text.split()) >= fewest_words else []

    cut = {text: parts for text, result in failed.items() if (parts := parts_of(text, result))}
    return dict(zip(cut, translator.translate_parts([*cut.values()]), strict=True))


# Each is tried, in turn, on the sentences that still have faults.
RETRIES: Sequence[Strategy] = (
    partial(_retry_constrained, level=MaskLevel.NAMES),
    _retry_in_parts,
    partial(_retry_constrained, level=MaskLevel.ALL),
    partial(_retry_constrained, level=MaskLevel.ALL, uses_memory=False),
)
