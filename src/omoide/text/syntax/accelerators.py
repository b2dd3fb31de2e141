"""The marks that give a label its access key: `&File`, `_File` and `~File`."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple

from omoide.text.syntax.placeholders import covered

LONGEST_LABEL = 160  # characters

_LETTERS = re.compile(r"[^\W_]+")
_MARKS = re.compile(r"[&_~]")
_WORD_AROUND = re.compile(r"(?<![\w/.=\\-])([^\W_]*)[&_~]([^\W_]+)(?![\w/=\\]|\(\)|\.\w)")


class Accelerator(NamedTuple):
    place: int
    mark: str
    letter: str

    def removed(self, text: str) -> str:
        """The text without the mark, or without a whole `(&F)`, as non-Latin scripts add it."""
        before, after = text[: self.place], text[self.place + 1 :]
        if before[-1:] in ("(", "（") and after[1:2] in (")", "）") and not before[-2:-1].isascii():
            return before[:-1] + after[2:]
        return before + after


def find_accelerator(text: str, is_word: Callable[[str], bool] | None = None) -> Accelerator | None:
    """A label's accelerator, if it has just one.

    `is_word` tells `docu_ment` from `file_name`. Without it, both count as identifiers.
    """
    if len(text) > LONGEST_LABEL or not _MARKS.search(text):
        return None
    prose = covered(text, " ")
    found = []
    for match in _WORD_AROUND.finditer(prose.replace("-", " ") if "--" not in prose else prose):
        if _is_marked(match[1], mark := prose[match.end(1)], match[2], is_word):
            found.append(Accelerator(match.end(1), mark, match[2][0]))
    return found[0] if len(found) == 1 else None


def _is_marked(before: str, mark: str, after: str, is_word: Callable[[str], bool] | None) -> bool:
    word = before + after
    if _is_wide(after[0]):
        return False
    if mark == "~":
        return after[0].isalpha()
    if mark == "&":
        return not (before and after[0].isupper())  # R&D
    if not before:
        return not word.isupper() or len(word) <= 4  # _OK, but not _WIN32
    if not word.isalpha() or not word[1:].islower():
        return False
    if word[0].isupper():
        return True
    if is_word is None or not is_word(word):
        return False
    return not all(len(part) > 2 and is_word(part) for part in (before, after))


def without_accelerator(text: str) -> str:
    found = find_accelerator(text)
    return found.removed(text) if found else text


def pair_without_accelerators(source: str, target: str) -> tuple[str, str]:
    """Remove both accelerators. The source's mark counts anywhere in a target that has it once."""
    first = find_accelerator(source)
    second = (first and _only_mark(target, first.mark)) or find_accelerator(target)
    return first.removed(source) if first else source, second.removed(target) if second else target


def _only_mark(text: str, mark: str) -> Accelerator | None:
    marks = list(re.finditer(rf"{mark}([^\W_])", covered(text, " ")))
    return Accelerator(marks[0].start(), mark, marks[0][1]) if len(marks) == 1 else None


def insertion(text: str, accelerator: Accelerator, examples: Iterable[str] = ()) -> tuple[int, str]:
    """Where a translation gets its accelerator, and what to insert there.

    A word that one of the `examples` marks is marked alike. Else the source's letter is kept if a
    word begins with it, and else the first word that can be typed gives its initial.
    """
    mark, prose = accelerator.mark, covered(text, " ")
    words = [w for w in re.finditer(r"\S+", prose) if not _MARKS.search(w[0])]
    words = [w for each in words for w in _LETTERS.finditer(prose, *each.span())]
    for example in examples:
        if marked := re.search(r"([^\W_]*)[&_~]([^\W_]+)", covered(example, " ")):
            for word in words:
                if word[0] == marked[1] + marked[2]:
                    return word.start() + len(marked[1]), mark
    typeable = [word for word in words if not _is_wide(word[0][0])]
    # Before a semicolon, &word would be an entity.
    typeable = [word for word in typeable if prose[word.end() : word.end() + 1] != ";"]
    if not typeable:
        return len(text.rstrip(".…:： ")), f"({mark}{accelerator.letter.upper()})"
    letter = accelerator.letter.lower()
    best = min(typeable, key=lambda word: (word[0][0].lower() != letter, word[0][0] > "z"))
    return best.start(), mark


def _is_wide(character: str) -> bool:
    """Whether it is an East Asian character, which has no key on a keyboard."""
    return unicodedata.east_asian_width(character) == "W"
