"""Finds the letter that an unknown token stands for, as in T5's `<unk>ffnen` and `mosa<unk>que`.

The language's orthography says which letters can stand there. Among those the entries decide, and
else the vocabulary, which mostly has the word in lower case.
"""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

# For T5's languages: where each accented letter can stand, as `_` in a word in lower case.
_CONTEXTS = {
    "de": {
        "ä": r"._|^_(?:[bcghmnpqtux]|lt|r(?!t)|s(?!t[lr]|ter))",
        "ö": r"._|^_(?:[dfkz]|l(?!te)|rt|s(?!th))",
    },
    "fr": {
        "à": r"^_$|[jlç]_$",
        "â": r"._(?:[cgmnpt]|bl|l[ei])|^_(?:[gmn]|[cp]r)",
        "ç": r"_[ao]|._ue?s?$",
        "è": r"._(?:[^aeiouy]+u?(?:es?|ent|ement)|s)$|^_(?:re|s$)",
        "ê": r"._(?:[lmnpqtv]|ch)|^_t(?:re|es)",
        "ë": r"gu_s?$|[ao]_(?:ls?|n)$|o_s?$",
        "ï": r"(?:[ao]|ou)_(?!ls?$|n$)|gu_(?!s?$)",
        "ô": r"._[lmnpt]|^_t(?!re|es)",
        "œ": r"(?<![aeiou])_(?:u|il|d[eèi]|s[ot]|n[io]|t[au])",
        "û": r"._[clmnrt]",
    },
    "ro": {"ă": r"._|^_(?:st|l|i)", "â": r"._.", "ș": r"_", "ț": r"._|^_[aăâeiou]"},
}
_ALIKE = str.maketrans("şţ", "șț")  # Romanian is written with either.
_PLAIN = {"ï": "i", "œ": "oe", "æ": "ae"}  # English may be written with either.
_LOWER_CASE_WORD = re.compile(r"\b[a-zïœæ]{3,}\b")
_REACH = 12  # letters on either side that count
_STEM = 4  # letters, which a word may share with another by chance, as Österreich does with Gäste
_SENTENCE_START = re.compile(r"(?:^|[.!?:]\s)\W*$")


class Gap(NamedTuple):
    """The place of an unknown token in an output."""

    before: str
    after: str

    @property
    def left(self) -> str:
        """The letters of its word that come before it."""
        return _first_letters(self.before[::-1])[::-1]

    @property
    def right(self) -> str:
        return _first_letters(self.after)

    def filling_in(self, text: str, filling: str) -> str | None:
        """What stands in the gap where a text has the same word. `filling` is a pattern."""
        found = re.search(rf"(?<!\w){self.left}({filling}){self.right}(?!\w)", text)
        return found[1] if found else None


class Letter(NamedTuple):
    text: str
    is_sure: bool


class MissingLetters:
    """The letters of a language that a vocabulary lacks."""

    def __init__(
        self, language: str, writes: Callable[[str], bool], pieces: Callable[[], Iterable[str]]
    ) -> None:
        self._contexts = _CONTEXTS.get(language, {})
        self._writes, self._pieces = writes, pieces

    def find(self, gap: Gap, entry_text: str = "") -> Letter | None:
        """The likeliest letter, or None if the gap is no place for one."""
        left, right = gap.left.lower(), gap.right.lower()
        letters = [
            cased
            for letter, context in self._contexts.items()
            if re.search(context, f"{left}_{right}")
            and not self._writes(cased := self._cased(letter, gap))
        ]
        if not letters:
            return None
        if not left + right:  # The French À, or a symbol: before a capital it is often a bullet.
            if not (re.match(r" [\w%]", gap.after) and _may_be_capital(gap)):
                return None
            return Letter(letters[0], gap.after[1].islower() or gap.before.isupper())
        entry_text = entry_text.lower()
        known = [c for c in letters if left[-_STEM:] + c.lower() + right[:_STEM] in entry_text]
        familiarity = {c: self._familiarity(left, c.lower(), right) for c in known or letters}
        best, *others = sorted(familiarity, key=familiarity.__getitem__, reverse=True)
        return Letter(best, all(familiarity[best] > familiarity[other] + 1 for other in others))

    def avoided_in(self, source: str) -> str:
        """Respell a source's common words, such as naïve, so that the model can read them."""
        plain = {ord(c): _PLAIN[c] for c in _PLAIN if c in source and not self._writes(c)}
        if not (plain and self._contexts):
            return source
        return _LOWER_CASE_WORD.sub(lambda word: word[0].translate(plain), source)

    def _cased(self, letter: str, gap: Gap) -> str:
        rest = gap.left + gap.right
        is_initial = not gap.left and (self._writes(letter) or _SENTENCE_START.search(gap.before))
        return letter.upper() if is_initial or (len(rest) > 1 and rest.isupper()) else letter

    def _familiarity(self, left: str, letter: str, right: str) -> int:
        """The length of the longest stretch around the letter that the vocabulary has."""
        left, right = f"▁{left}".translate(_ALIKE), f"{right} ".translate(_ALIKE)
        if left + letter + right in self._vocabulary:  # the whole word
            return 3 * _REACH
        stretches = (
            left[start:] + letter + right[:end]
            for start in range(len(left) + 1)
            for end in range(len(right) + 1)
        )
        return max((len(each) for each in stretches if each in self._vocabulary), default=0)

    @cached_property
    def _vocabulary(self) -> str:
        return f"{' '.join(self._pieces())} ".lower().translate(_ALIKE)


def _first_letters(text: str) -> str:
    return re.split(r"[\W\d_]", text[:_REACH], maxsplit=1)[0]


def _may_be_capital(gap: Gap) -> bool:
    return bool(_SENTENCE_START.search(gap.before)) or gap.before.isupper()
