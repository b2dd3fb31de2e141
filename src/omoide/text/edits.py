"""The edits between a text and its correction, from a diff of their words."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, LCSseq

from omoide.text.segmentation.words import WORD

_TOKEN = re.compile(rf"(?:{WORD.pattern})(?:(?<=\w)['’]\w+)?")  # with the rest of "don't"
_ALIKE = str.maketrans("’‘“”", "''\"\"")  # Models straighten quotes, which is no correction.
_CLOSING = re.compile(
    r" (?=[.,;:!?%)\]}]+(?: |$)|(?:n['’]t|['’](?:s|m|d|re|ve|ll))(?: |$)|”)", re.IGNORECASE
)
_OPENING = re.compile(r"(?:(?<= [(\[{$“])|(?<=^[(\[{$“])) ")
_QUOTED = re.compile(r'(?<![^\s(\[])(?:"|``) (.*?) (?:"|\'\')(?!\w)')

# Fewer than 1 in 100 of the corrections in JFLEG's dev and in ErAConD change more.
MOST_CHANGED = 0.35  # of the characters of both versions…
FREE_CHARACTERS = 6  # …though "go" may become "went" in the shortest sentence

EditKind = tuple[str, str]


class Change(NamedTuple):
    """`source[start:end]` becomes `target[first:last]`. Either may be empty."""

    start: int
    end: int
    first: int
    last: int
    kind: EditKind  # equal for the same correction, wherever it is made


def changes(source: str, target: str) -> list[Change]:
    """The word-level edits, ignoring spacing. Words replaced one for one are an edit each."""
    old, new = list(_TOKEN.finditer(source)), list(_TOKEN.finditer(target))
    before, after = ([_spelling(each[0]) for each in side] for side in (old, new))
    return [
        Change(
            *_span(old, a, b, len(source)),
            *_span(new, c, d, len(target)),
            _kind(" ".join(before[a:b]), " ".join(after[c:d])),
        )
        for a, b, c, d in _differences(before, after)
    ]


def is_rewritten(source: str, target: str) -> bool:
    """Whether too much has changed for a correction, as in a translation or an answer."""
    most = max(FREE_CHARACTERS, MOST_CHANGED * (len(source) + len(target)))
    return Indel.distance(source.lower(), target.lower(), score_cutoff=int(most)) > most


class Replacement(NamedTuple):
    start: int
    end: int
    text: str


def replacements(source: str, target: str, made: Sequence[Change]) -> Iterator[Replacement]:
    """Each change with the spaces around it, which follow the target. Line breaks are kept."""
    done = 0
    for change in made:
        (left, right), words = _gaps(source, *change[:2]), target[change.first : change.last]
        leading, trailing = _gaps(target, change.first, change.last)
        start, end = change.start - len(left), change.end + len(right)
        if change.start == change.end and not leading:  # A comma goes before the gap.
            left, right = "", left
        if not words and "\n" in right:
            leading = ""
        if start <= done:  # The change before has seen to this gap.
            start, left, leading = done, "", ""
        done = end
        if left == leading or "\n" in left:
            start, leading = start + len(left), ""
        if right == trailing or "\n" in right:
            end, trailing = end - len(right), ""
        yield Replacement(start, end, leading + words + trailing)


def applied(source: str, made: Iterable[Replacement]) -> str:
    parts, done = [], 0
    for start, end, text in made:
        parts += [source[done:start], text]
        done = end
    return "".join([*parts, source[done:]])


def detokenised(text: str) -> str:
    """Join space-separated tokens as people would write them."""
    return _QUOTED.sub(r'"\1"', _OPENING.sub("", _CLOSING.sub("", text)))


def _spelling(token: str) -> str:
    return unicodedata.normalize("NFC", token).translate(_ALIKE)


def _differences(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int, int, int]]:
    a = c = 0
    for b, d, size in LCSseq.editops(old, new).as_matching_blocks():
        if b - a == d - c:
            yield from (
                (a + n, a + n + 1, c + n, c + n + 1)
                for n in range(b - a)
                if old[a + n] != new[c + n]
            )
        else:
            yield a, b, c, d
        a, c = b + size, d + size


def _span(tokens: Sequence[re.Match[str]], first: int, last: int, length: int) -> tuple[int, int]:
    """The offsets of a run of tokens. An empty run lies where the next token begins."""
    start = tokens[first].start() if first < len(tokens) else length
    return start, tokens[last - 1].end() if last > first else start


def _gaps(text: str, start: int, end: int) -> tuple[str, str]:
    """The whitespace on either side of a span."""
    return text[len(text[:start].rstrip()) : start], text[
        end : len(text) - len(text[end:].lstrip())
    ]


def _kind(before: str, after: str) -> EditKind:
    return (before, after) if before.lower() == after.lower() else (before.lower(), after.lower())
