"""The edits between a text and its correction, from a diff of their words."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from omoide.text.words import WORD

_TOKEN = re.compile(rf"(?:{WORD.pattern})(?:(?<=\w)['’]\w+)?")  # with the rest of "don't"
_ALIKE = str.maketrans("’‘“”", "''\"\"")  # Models straighten quotes, which is no correction.
_CLOSING = re.compile(
    r" (?=[.,;:!?%)\]}]+(?: |$)|(?:n't|'(?:s|m|d|re|ve|ll))(?: |$))", re.IGNORECASE
)
_OPENING = re.compile(r"(?:(?<= [(\[{$])|(?<=^[(\[{$])) ")
_QUOTED = re.compile(r'(?<!\S)(?:"|``) (.*?) (?:"|\'\')(?!\w)')

Kind = tuple[str, str]


class Change(NamedTuple):
    """`source[start:end]` becomes `target[first:last]`. Either may be empty."""

    start: int
    end: int
    first: int
    last: int
    kind: Kind  # equal for the same correction, wherever it is made


def changes(source: str, target: str) -> list[Change]:
    """Spacing alone is no change. Words that are replaced one for one are a change each."""
    old, new = list(_TOKEN.finditer(source)), list(_TOKEN.finditer(target))
    before, after = ([each[0].translate(_ALIKE) for each in side] for side in (old, new))
    return [
        Change(
            *_span(old, a, b, len(source)),
            *_span(new, c, d, len(target)),
            _kind(" ".join(before[a:b]), " ".join(after[c:d])),
        )
        for a, b, c, d in _differences(before, after)
    ]


def applied(source: str, target: str, made: Sequence[Change]) -> str:
    """The source with these changes. The target decides the spaces beside them, and no others."""
    parts, done = [], 0
    for change in made:
        kept = source[done : change.start].rstrip()
        leading = target[len(target[: change.first].rstrip()) : change.first]
        trailing = target[change.last : len(target) - len(target[change.last :].lstrip())]
        # A change that follows another has had its space from that one.
        parts += [kept, leading * bool(kept), target[change.first : change.last], trailing]
        done = len(source) - len(source[change.end :].lstrip())
    return "".join([*parts, source[done:]])


def detokenised(text: str) -> str:
    """Tokens with a space between each two, as people would write them."""
    return _OPENING.sub("", _CLOSING.sub("", _QUOTED.sub(r'"\1"', text)))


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
    """An empty one lies where the next token begins."""
    start = tokens[first].start() if first < len(tokens) else length
    return start, tokens[last - 1].end() if last > first else start


def _kind(before: str, after: str) -> Kind:
    return (before, after) if before.lower() == after.lower() else (before.lower(), after.lower())
