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

SHORTEST_STEM = 4  # letters; a shorter one counts only at the start of a word
_ENDING = re.compile(r"(?:e[mnrs]|u[ms]|(?<=e[lr])n|[ыио]и|ая|ое|[aeoyаеояь])$")
_ENGLISH_PLURALS = (("s", ""), ("es", ""), ("ies", "y"))


@dataclass(frozen=True, slots=True)
class Term:
    source: str
    targets: tuple[str, ...]  # Any of them will do; the first is preferred.

    @property
    def is_name(self) -> bool:
        return self.targets == (self.source,)

    def is_in(self, output: str) -> bool:
        """Whether an output has it. A term may be inflected or in a compound; a name may not."""
        if self.is_name:
            return self.source in output
        folded = _folded(output)
        return any(
            all(re.search(_inflected(word), folded) for word in _folded(target).split())
            for target in self.targets
        )


@dataclass(frozen=True, slots=True)
class Mention:
    """A place where a source has a term."""

    start: int
    end: int
    term: Term


class Glossary:
    def __init__(self, pairs: Iterable[tuple[str, str]], language: str) -> None:
        self.pairs = list(pairs)
        self._is_english = base(language) == "en"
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
        words = list(WORD.finditer(covered(source, "\0", frozen)))
        found: list[Mention] = []
        for first, word in enumerate(words):
            if found and word.start() < found[-1].end:
                continue
            form: tuple[str, ...] = ()
            longest: list[Mention] = []
            for last in (words[place] for place in range(first, len(words))):
                text = source[word.start() : last.end()]
                terms = (t for f in self._lemmas(last[0]) for t in self._terms.get((*form, f), ()))
                fitting = sorted(
                    (t for t in terms if _fits(t, text)), key=lambda t: t.source != text
                )
                longest = [Mention(word.start(), last.end(), t) for t in fitting[:1]] or longest
                form = (*form, self._normalised(last[0]))
                if form not in self._prefixes:
                    break
            found += longest
        return found

    def terms_in(self, source: str) -> list[Term]:
        return list(dict.fromkeys(m.term for m in self.mentions(without_accelerator(source))))

    def misses(self, source: str, output: str) -> list[Term]:
        """The terms of a source that its translation lacks."""
        if find_accelerator(source):
            _, output = pair_without_accelerators(source, output)
        return [term for term in self.terms_in(source) if not term.is_in(output)]

    def _normalised(self, word: str) -> str:
        return word.casefold() if self._is_english else _stem(_folded(word), SHORTEST_STEM - 1)

    def _lemmas(self, word: str) -> list[str]:
        """Only plurals count in English: "locked" need not be translated as "lock" is."""
        form = self._normalised(word)
        endings = _ENGLISH_PLURALS if self._is_english else (("s", ""),)
        return [form, *(form.removesuffix(old) + new for old, new in endings if form.endswith(old))]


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
