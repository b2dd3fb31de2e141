"""A sentence as clauses of words, and the edits that a language's rules make to them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from omoide.text.syntax.placeholders import covered

# An elided word keeps its apostrophe, as l' does. Paths, options and file names are one word.
_TOKEN = re.compile(r"(?P<word>[^\W\d_]+['’](?=\w)|[-/\\]*\w+(?:[-./\\=]+\w+)*)|[,;:.!?…()–—]| - ")

Edit = tuple[int, int, str]  # a span, and the text that replaces it


class UnsureError(Exception):
    """The rules cannot tell how a sentence is built, so it is better left as it is."""


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    start: int
    end: int

    @property
    def lower(self) -> str:
        return self.text.lower().replace("’", "'")

    def becomes(self, text: str) -> Edit:
        """Replace it, and keep its capital."""
        return self.start, self.end, capitalised(text) if self.text[0].isupper() else text


@dataclass(frozen=True, slots=True)
class Clause:
    """The words between two punctuation marks."""

    view: str  # the whole text
    opens_sentence: bool
    words: list[Word]
    stop: str = ""  # the mark that ends its sentence, if any

    def at(self, place: int) -> str:
        """The text of a word, or nothing beyond the clause's ends."""
        return self.words[place].text if 0 <= place < len(self.words) else ""

    def with_each(self, place: int, texts: Iterable[str]) -> list[str]:
        """The text up to two words past a place, with each of `texts` at that place."""
        word, last = self.words[place], self.words[min(place + 2, len(self.words) - 1)]
        before, after = self.view[: word.start], self.view[word.end : last.end]
        return [before + word.becomes(each)[2] + after for each in texts]


def prose(text: str) -> str:
    """The text at the same offsets, with spaces for tags and a noun for each other placeholder."""
    return covered(text, lambda found: " " if found.role in ("open", "close", "void") else "X")


def clauses_of(view: str) -> list[Clause]:
    """Split a text that `prose` has given."""
    clauses: list[Clause] = []
    words: list[Word] = []
    opens, first = True, 0  # `first` is the first clause of the current sentence
    for token in [*_TOKEN.finditer(view), None]:
        if token and token["word"]:
            words.append(Word(token[0], *token.span()))
            continue
        mark = token[0] if token else ""
        if words:
            clauses.append(Clause(view, opens, words))
            words, opens = [], False
        if mark in ".!?":
            clauses[first:] = [replace(each, stop=mark) for each in clauses[first:]]
            first = len(clauses)
        opens = opens or mark not in ",)"
    return clauses


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
