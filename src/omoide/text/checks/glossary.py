"""A glossary: terms with required translations, and names that are never translated."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from omoide.text.languages import base
from omoide.text.segmentation.words import WORD
from omoide.text.syntax.accelerators import (
    find_accelerator,
    pair_without_accelerators,
    without_accelerator,
)
from omoide.text.syntax.placeholders import covered, find_placeholders
from omoide.text.verbs.base import Verb
from omoide.text.verbs.english import Clause, Use, lemmas
from omoide.text.verbs.french import FrenchVerb
from omoide.text.verbs.german import GermanVerb

SHORTEST_STEM = 4  # letters; a shorter one counts only at the start of a word
_ENDING = re.compile(r"(?:e[mnrs]|u[ms]|(?<=e[lr])n|[ыио]и|ая|ое|[aeoyаеояь])$")
_VERBS: dict[str, type[Verb]] = {"de": GermanVerb, "fr": FrenchVerb}


@dataclass(frozen=True, slots=True)
class Term:
    source: str
    targets: tuple[str, ...]  # Any of them will do; the first is preferred.
    verbs: tuple[Verb, ...] = ()  # the targets that are verbs, which come first
    use: Use = Use.UNKNOWN  # in the text at hand

    @property
    def is_name(self) -> bool:
        return self.targets == (self.source,)

    def is_in(self, output: str) -> bool:
        """Whether an output has it. A term may be inflected or in a compound; a name may not."""
        if self.is_name:
            return self.source in output
        folded = _folded(output)
        stemmed = self.targets[len(self.verbs) :] if self._may_be_finite else self.targets
        return any(verb.is_in(output) for verb in self.verbs) or any(
            all(re.search(_inflected(word), folded) for word in _folded(target).split())
            for target in stemmed
        )

    def is_misused(self, output: str) -> bool:
        """Whether an output has a verb's infinitive where the grammar needs another form."""
        return self._may_be_finite and any(v.is_misused(output, self.use) for v in self.verbs)

    @property
    def _may_be_finite(self) -> bool:
        return self.use.is_verb or self.use is Use.LABEL


@dataclass(frozen=True, slots=True)
class Mention:
    """A place where a source has a term."""

    start: int
    end: int
    term: Term
    clause: Clause


class Glossary:
    def __init__(
        self, pairs: Iterable[tuple[str, str]], language: str, target_language: str = ""
    ) -> None:
        self.pairs = list(pairs)
        self._is_english = base(language) == "en"
        self._verb = _VERBS.get(base(target_language)) if target_language else None
        targets: dict[str, dict[str, None]] = {}
        for source, target in self.pairs:
            targets.setdefault(source.strip(), {})[target.strip()] = None
        self._terms: dict[tuple[str, ...], list[Term]] = {}
        for source, its in targets.items():
            form = tuple(self._normalised(word) for word in WORD.findall(source))
            self._terms.setdefault(form, []).append(Term(source, tuple(its)))
        self._prefixes = {form[:n] for form in self._terms for n in range(1, len(form))}

    def mentions(self, source: str) -> list[Mention]:
        """The terms in a text, outside its placeholders. Of two that overlap, the longer counts."""
        frozen = [each for each in find_placeholders(source) if each.role != "choice"]
        prose = covered(source, "\0", frozen)
        words = list(WORD.finditer(prose))
        found: list[Mention] = []
        for first, word in enumerate(words):
            if found and word.start() < found[-1].end:
                continue
            form: tuple[str, ...] = ()
            longest: list[Mention] = []
            for last in (words[place] for place in range(first, len(words))):
                start, end = word.start(), last.end()
                fitting = [
                    Mention(start, end, used, clause)
                    for lemma, ending in self._lemmas(last[0])
                    for term in self._terms.get((*form, lemma), ())
                    if _fits(term, source[start:end])
                    for clause in [Clause.around(prose, start, end)]
                    if (used := self._as_used(term, ending, clause))
                ]
                fitting.sort(key=lambda each: each.term.source != source[each.start : each.end])
                longest = fitting[:1] or longest
                form = (*form, self._normalised(last[0]))
                if form not in self._prefixes:
                    break
            found += longest
        return found

    def terms_in(self, source: str) -> list[Term]:
        return list(dict.fromkeys(m.term for m in self.mentions(without_accelerator(source))))

    def misses(self, source: str, output: str) -> list[Term]:
        """The terms of a source that its translation lacks, or has in the wrong form."""
        if find_accelerator(source):
            _, output = pair_without_accelerators(source, output)
        return [
            term
            for term in self.terms_in(source)
            if term.is_misused(output)
            or not (term.is_in(output) or self._is_read_as_verb(term, output))
        ]

    def _as_used(self, term: Term, ending: str, clause: Clause) -> Term | None:
        """A term with the targets that suit its part of speech there, or None if none does."""
        use = clause.use(ending) if self._is_english else Use.UNKNOWN
        is_plain = ending in ("", "s")
        if term.is_name:
            is_verb = use is Use.IMPERATIVE and not clause.before.strip() and term.source.istitle()
            return term if is_plain and not (is_verb and " " not in term.source) else None
        verbs = {t: verb for t in term.targets if (verb := self._verb_of(term.source, t))}
        if not (is_plain or (verbs and use.is_verb)):
            return None  # "locked" need not be translated as the noun "lock" is.
        others = [target for target in term.targets if target not in verbs]
        if use is Use.NOUN:  # A German infinitive with a capital is a noun too.
            others += [t for t in verbs if self._verb is GermanVerb and t[0].isupper()]
            verbs = {}
        elif use.is_verb and self._verb and " " not in term.source:
            # A German word in lower case is no noun, but may be a verb that is already inflected.
            others = [t for t in others if self._verb is GermanVerb and t.islower()]
        used = Term(term.source, (*verbs, *others), tuple(verbs.values()), use)
        return used if used.targets else None

    def _verb_of(self, source: str, target: str) -> Verb | None:
        if not self._verb or source.lower() == target.lower() or source.endswith("ed"):
            return None
        if source[:1].isupper() and (self._verb is not GermanVerb or " " not in target):
            target = target[:1].lower() + target[1:]  # as in a glossary of buttons
        return self._verb.of(target)

    def _is_read_as_verb(self, term: Term, output: str) -> bool:
        """Whether a noun's word opens a label that was translated as an order: "Update list"."""
        is_open = term.use is Use.LABEL and not term.verbs and " " not in term.source
        return is_open and bool(self._verb and self._verb.is_instruction(output))

    def _normalised(self, word: str) -> str:
        return word.casefold() if self._is_english else _stem(_folded(word), SHORTEST_STEM - 1)

    def _lemmas(self, word: str) -> list[tuple[str, str]]:
        form = self._normalised(word)
        return lemmas(form) if self._is_english else [(form, ""), (form.removesuffix("s"), "")]


def _fits(term: Term, text: str) -> bool:
    """Names and words in capitals keep their case: "it" is not "IT", nor "TABLE" a "table"."""
    keeps_case = term.is_name or term.source.isupper() or text.isupper()
    return text.startswith(term.source) or not keeps_case


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFD", text.casefold())
    return re.sub("[\u0300-\u036f]", "", letters).replace("-", " ")


def _stem(word: str, shortest: int = SHORTEST_STEM) -> str:
    stem = _ENDING.sub("", word)
    return stem if len(stem) >= shortest else word


def _inflected(word: str) -> str:
    """A pattern for the inflected forms of a word."""
    stem = _stem(word)
    is_short = len(stem) < SHORTEST_STEM and stem.isascii() and stem.isalpha()
    return rf"\b{stem}|{stem}(?:e[nrs]?|s)?\b" if is_short else re.escape(stem)
