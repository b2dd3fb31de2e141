"""Synthetic errors of the kinds that learners of English make, to train a corrector on."""

import re
from collections.abc import Callable
from random import Random

RATE = 0.12  # of errors a word, on average; each sentence draws its own
_CONFUSED = [
    line.split()
    for line in """\
a an the
in on at to for of with from by about
is are was were be
has have had
do does did
this these that those
there their they're
its it's
your you're
to too
then than
much many
who which that
will would
can could
other another others
people peoples""".splitlines()
]
_DROPPED = {*_CONFUSED[0], *_CONFUSED[1], "is", "are", "be", "it", "that", "and"}
_ADDED = "the the the a to of in is that".split()  # noqa: SIM905
_ENDINGS = [("s", ""), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"), ("ly", ""), ("ies", "y")]
_SOUNDS = {"ie": "ei", "ei": "ie", "ph": "f", "ou": "o", "ea": "e", "c": "s", "s": "c", "r": "l"}
_PARTS = re.compile(r"(\W*)([A-Za-z']*)(.*)", re.DOTALL)


def with_mistakes(text: str, rng: Random) -> str:
    """Add random errors, but none to numbers or mask tokens. About one text in six gets none."""
    rate, words = rng.uniform(0, 2 * RATE), text.split(" ")
    for place, word in enumerate(words):
        parts = _PARTS.fullmatch(word)
        assert parts is not None
        before, letters, after = parts.groups()
        if after == "," and rng.random() < 3 * rate:
            after = ""
        is_function_word = any(letters.lower() in group for group in _CONFUSED)
        if letters and rng.random() < rate * (1.3 if is_function_word else 0.8):
            letters = rng.choice(_mistakes_for(letters, is_function_word))(letters, rng)
        words[place] = before + letters + after
    if len(words) > 3 and rng.random() < rate / 2:
        place = rng.randrange(1, len(words) - 2)
        if (words[place] + words[place + 1]).isalpha():
            words[place : place + 2] = words[place + 1], words[place]
    return " ".join(filter(None, words)) or text


def _mistakes_for(word: str, is_function_word: bool) -> list[Callable[[str, Random], str]]:
    if word[0].isupper() or "'" in word:
        return [lambda word, _: word.lower().replace("'", "")]
    found: list[Callable[[str, Random], str]] = [lambda word, c: f"{c.choice(_ADDED)} {word}"]
    found += [_confused] * 3 * is_function_word
    found += [lambda *_: ""] * 3 * (word in _DROPPED)
    found += [_inflected, _misspelt] * 3 * (len(word) > 3 and not is_function_word)
    return found


def _confused(word: str, rng: Random) -> str:
    return rng.choice([each for its in _CONFUSED if word in its for each in its if each != word])


def _inflected(word: str, rng: Random) -> str:
    fitting = [pair for pair in _ENDINGS if pair[0] and word.endswith(pair[0])]
    old, new = rng.choice(fitting or [("", "s"), ("", "s"), ("", "ing"), ("", "ed")])
    stem = word.removesuffix(old)
    return (stem.removesuffix("e") if new[:1] in ("i", "e") else stem) + new


def _misspelt(word: str, rng: Random) -> str:
    place = rng.randrange(1, len(word) - 1)
    start, letter, rest = word[:place], word[place], word[place + 1 :]
    slips = [start + rest, start + 2 * letter + rest, start + rest[0] + letter + rest[1:]]
    slips += [start + rng.choice("aeiou") + rest] * 2 * (letter in "aeiou")
    slips += [re.sub(r"(.)\1", r"\1", word, count=1)] * 2
    slips += [word.replace(old, new, 1) for old, new in _SOUNDS.items() if old in word[1:]][:1]
    return rng.choice([each for each in slips if each != word])
