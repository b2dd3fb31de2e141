"""Restoring ordinary case to a text in capitals, so that its acronyms and identifiers survive.

Each word takes its commonest spelling in the entries that have it (Lita et al., 2003). For other
words, the model's vocabulary tells a word from an acronym.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import pairwise

from omoide.core.entries import Entry
from omoide.text.casing import WORD, lower, prose, without_units
from omoide.text.syntax.accelerators import pair_without_accelerators

LONGEST_ACRONYM = 4  # letters, of one that neither the memory nor the vocabulary knows
KEPT_WEIGHT = 1.5  # of a vote for capitals, since to translate a keyword is the worse mistake
NEIGHBOUR_WEIGHT = 4  # of a spelling's vote, for each neighbouring word that the text has too

ACCESS_KEY = re.compile("([_&~])")
_MARKED_WORD = re.compile(r"\w+(?:['’&~]\w+)?")

IsWord = Callable[[str], bool]  # whether the model's vocabulary has a token for it


class Truecaser:
    """One text in capitals, with the spellings that some entries have for its words."""

    def __init__(self, text: str, entries: Iterable[Entry], language: str | None) -> None:
        self._text, self._language = text, language
        # A word with one underscore may be a label with an access key.
        view = without_units(text, lambda name: not re.fullmatch(r"[A-Z]*_[A-Z]+", name))
        self._words = list(_MARKED_WORD.finditer(view))
        self._marks = sum(len(ACCESS_KEY.findall(word[0])) for word in self._words)
        self._known = self._spellings(entries)

    def is_kept(self) -> bool:
        """Whether the entries copy each word in capitals, as they do keywords and acronyms."""
        words = [word[0] for word in self._words if len(word[0]) > 1 and word[0].isupper()]
        return all(self._known.get(word) == word for word in words)

    def truecased(self, is_word: IsWord) -> str:
        parts, done = [], 0
        for found in self._words:
            before, word = self._text[done : found.start()], found[0]
            if ACCESS_KEY.search(word):
                word = self._label(word, is_word) or word
            else:
                word = self._attested(word, is_word) or self._guessed(word)
            if word.islower() and (not done or re.search(r"[.!?]\s", before)):
                word = found[0][0] + word[1:]
            parts += [before, word]
            done = found.end()
        return "".join([*parts, self._text[done:]])

    def _spellings(self, entries: Iterable[Entry]) -> dict[str, str]:
        bigrams = set(pairwise(word[0] for word in self._words))
        votes: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for entry in entries:
            words, copied = _words_of(entry.source, entry.target)
            keys = ["", *(word.upper() for word in words), ""]
            for before, key, after, word in zip(keys, keys[1:], keys[2:], words, strict=False):
                # Capitals that are translated are those of a title or a metavariable.
                is_name = word in copied and bool(before or word[1:] != word[1:].lower())
                shared = len({(before, key), (key, after)} & bigrams)
                spelling = word if is_name else lower(word, self._language)
                weight = KEPT_WEIGHT if spelling == key else 1
                votes[key][spelling] += weight * (1 + NEIGHBOUR_WEIGHT * shared)
        return {key: max(counts, key=counts.__getitem__) for key, counts in votes.items()}

    def _attested(self, word: str, is_word: IsWord) -> str | None:
        if len(word) == 1 and word != "A":
            return word
        if word in self._known:
            return self._known[word]
        small = lower(word, self._language)
        if len(word) == 2 and len(self._words) == 1 and is_word(word):  # Alone, US is not "us".
            return word
        if _has_vowel(word) and (is_word(small) or is_word(small.removesuffix("s"))):
            return small
        return next(filter(is_word, (word, word[0] + small[1:])), None)

    def _guessed(self, word: str) -> str:
        is_short = len(word) <= LONGEST_ACRONYM and word.isalpha()
        is_acronym = is_short or not _has_vowel(word) or any(map(str.isdigit, word))
        return word if is_acronym else lower(word, self._language)

    def _label(self, word: str, is_word: IsWord) -> str | None:
        """The spelling of a word such as CA_NCEL, or None for an identifier such as FILE_NAME."""
        head, mark, tail, *_ = ACCESS_KEY.split(word)
        is_acronym = self._known.get(word) == word or (mark == "&" and len(word) <= LONGEST_ACRONYM)
        if self._marks > 1 or not tail or is_acronym:
            return None
        whole = self._attested(head + tail, is_word)
        is_compound = all(len(each) > 2 and is_word(each.lower()) for each in (head, tail))
        if whole is None or whole.isupper() or is_compound:
            return None
        whole = (head + tail)[0] + whole[1:]  # A capital tells a label from an identifier.
        return f"{whole[: len(head)]}{mark}{whole[len(head) :]}"


@lru_cache(maxsize=8192)
def _words_of(source: str, target: str) -> tuple[list[str], set[str]]:
    source, target = pair_without_accelerators(source, target)
    return WORD.findall(prose(source)), set(re.findall(r"\w+", target))


def _has_vowel(word: str) -> bool:
    return bool(re.search("[AEIOUY]", word)) or not word.isascii()
