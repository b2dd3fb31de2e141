"""A glossary: terms with required translations, and names that are never translated."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace

from omoide.text.casing import fold, is_in_capitals
from omoide.text.checks.plurals import is_only_singular, plural_of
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
    is_upper: bool = False  # whether that text has a name in capitals

    @property
    def is_name(self) -> bool:
        return self.targets == (self.source,)

    @property
    def may_be_noun(self) -> bool:
        return not (self.is_name or self.verbs or self.use.is_verb)

    def is_in(self, output: str) -> bool:
        """Whether an output has it. A term may be inflected or in a compound; a name may not."""
        if self.is_name:
            return fold(self.source) in fold(output) if self.is_upper else self.source in output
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
    is_plural: bool = False


class Glossary:
    def __init__(
        self, pairs: Iterable[tuple[str, str]], language: str, target_language: str = ""
    ) -> None:
        self.pairs = list(pairs)
        self._is_english = base(language) == "en"
        self._target_language = base(target_language) if target_language else ""
        self._verb = _VERBS.get(self._target_language)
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
        is_upper = is_in_capitals(source)
        found: list[Mention] = []
        for first, word in enumerate(words):
            if found and word.start() < found[-1].end:
                continue
            form: tuple[str, ...] = ()
            longest: list[Mention] = []
            for last in (words[place] for place in range(first, len(words))):
                start, end = word.start(), last.end()
                fitting = [
                    Mention(start, end, used, clause, ending == "s" and used.may_be_noun)
                    for lemma, ending in self._lemmas(last[0])
                    for term in self._terms.get((*form, lemma), ())
                    if (spelt := _as_spelt(term, source[start:end], is_upper))
                    for clause in [Clause.around(prose, start, end)]
                    if (used := self._as_used(spelt, ending, clause))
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

    def noun_for(self, mention: Mention) -> str | None:
        """The preferred target that is no verb, in the mention's number if that form is known."""
        term = mention.term
        noun = next(iter(term.targets[len(term.verbs) :]), None)
        if noun and mention.is_plural:
            return plural_of(noun, self._target_language) or noun
        return noun and (noun.upper() if term.is_upper else noun)

    def lost_plurals(self, source: str, forced: str, output: str) -> list[Mention]:
        """The plurals that were replaced in `forced`, a retry's source, and came out singular."""
        return [
            each
            for each in self.mentions(source)
            if each.is_plural
            and forced.count(noun := self.noun_for(each) or "") > source.count(noun)
            and is_only_singular(each.term.targets[0], output, self._target_language)
        ]

    def with_names_spelt(self, capitals: str, truecased: str) -> str:
        """Give the names of a text in capitals their own spelling in its truecased form."""
        for name in (term.source for term in self.terms_in(capitals) if term.is_name):
            for found in re.finditer(
                rf"\b{re.escape(name)}(?=s?\b)", covered(truecased, "\0"), re.I
            ):
                truecased = truecased[: found.start()] + name + truecased[found.end() :]
        return truecased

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


def _as_spelt(term: Term, text: str, is_all_upper: bool) -> Term | None:
    """Names and words in capitals keep their case: "it" is not "IT", nor "TABLE" a "table".

    A name may be in capitals, unless it is one word in ordinary text, as a metavariable is.
    """
    keeps_case = term.is_name or term.source.isupper() or text.isupper()
    if text.startswith(term.source) or not keeps_case:
        return term
    is_name = term.is_name and (is_all_upper or " " in term.source)
    return (
        replace(term, is_upper=True) if is_name and text.startswith(term.source.upper()) else None
    )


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
