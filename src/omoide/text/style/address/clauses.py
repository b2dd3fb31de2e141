"""A sentence as clauses of words, and the edits that a language's rules make to them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from omoide.text.syntax.placeholders import covered

NOUN = "\ue000"  # stands for each character of an argument or a literal
# An elided word keeps its apostrophe, as l' does. A path, a time or "z.B." is one word.
_TOKEN = re.compile(
    rf"""(?P<word>[^\W\d_]+['’](?=[\w{NOUN}]) | {NOUN}+ | (?:\w\.){{2,}} | \d+(?:[:,]\d+)+
    | (?<![-/\\])[-/\\]*+\w+(?:[-./\\=]+\w+)*) | \.(?!\ [a-zäöü]) | [,;:!?…()–—] | \ -\ """,
    re.VERBOSE,
)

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
        return [readable(before + word.becomes(each)[2] + after) for each in texts]


def prose(text: str) -> str:
    """The text at the same offsets, with spaces for tags and a noun for each other placeholder."""
    return covered(text, lambda found: " " if found.role in ("open", "close", "void") else NOUN)


def readable(view: str) -> str:
    """A text that `prose` has given, for a model to read."""
    return " ".join(re.sub(f"{NOUN}+", "X", view).split())


def clauses_of(view: str) -> list[Clause]:
    """Split a text that `prose` has given. A clause goes on after a parenthesis."""
    clauses: list[Clause] = []
    current = Clause(view, True, [])
    outer: list[Clause] = []
    first = 0  # the first clause of the sentence
    for token in _TOKEN.finditer(view):
        if token["word"]:
            clauses += [] if current.words else [current]
            current.words.append(Word(token[0], *token.span()))
        elif token[0] == ")":
            current = outer.pop() if outer else current
        else:
            outer += [current] * (token[0] == "(")
            opens = token[0] != "," or (current.opens_sentence and not current.words)
            current = Clause(view, opens, [])
            if token[0] in ".!?" and not outer:
                clauses[first:] = [replace(each, stop=token[0]) for each in clauses[first:]]
                first = len(clauses)
    return clauses


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
