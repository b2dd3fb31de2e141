"""Setting aside what must not be translated.

Each placeholder, tag, address or unwritable symbol becomes a numbered stand-in, `%1`, `%2`…,
which small models copy reliably and may move. Plain printf directives stay as they are: models
copy those too, and `%d` tells them that a number comes.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import regex

STAND_IN = regex.compile(r"%([0-9]+)")
DIRECTIVE = regex.compile(r"%(?:q?(?:hh?|ll?|[zwt])?[A-Za-z])")

_PLACEHOLDER = regex.compile(
    r"""
      %(?:[0-9]+\$|\(\w+\))[-+\#0]*[0-9*]*(?:\.[0-9*]+)?(?:hh?|ll?|[zt])?[A-Za-z@]  # %2$s, %(n)s
    | %[-+\#0-9.*]+(?:hh?|ll?|[zt])?[cdfgiosuxX](?![a-z]{2})  # %-12s, %.1f
    | %L?[0-9]+ | %@
    | (?<!%)<code>[^<]*+</code>
    | (?<!%)</?[A-Za-z0-9][\w:.-]*+
      (?:\s++[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))*+\s*+/?>
    | [%$]?(?:\{\{\{[^{}]*+\}\}\}|\{\{[^{}]*+\}\}|\{[\w.:!<>^=+\#,\[\] -]{0,40}+\})
    | \[X[0-9]+X\]
    | &(?:[A-Za-z]{2,8}|\#[0-9]{1,6}|\#x[0-9A-Fa-f]{1,5});
    | `[^`']{1,200}+`
    | \b(?:https?|ftp)://[^\s<>"]*[^\s<>".,;:!?)'»«”]
    | (?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+
    | (?:\b[A-Z]:)?(?:\\[\w.$*?!-]*[\w$*?!])+  # Windows paths, and commands such as \copy
    | (?<!\S)[A-Za-z0-9+/=_-]{50,}+  # a hash or a key, too long for a model to copy
    | (?P<symbol>(?<!%)[\p{S}\p{No}\p{Cf}\p{Cc}\p{Co}\p{Cn}\p{Cs}{}\\][\p{M}\p{Cf}]*+)
    """,
    regex.VERBOSE,
)
# Most text has nothing that could begin a placeholder, and this tells so far more quickly.
_TELLTALE = re.compile(r"""[^A-Za-z0-9 ,.:;!?'"()*#/_%-]|://|%[^a-zA-KM-Z]|[^ ]{50}""")
_EMOJI = regex.compile(r"\p{Emoji_Presentation}|\ufe0f")
_INVISIBLE = regex.compile(r"[\s\p{Cf}]")  # as in Persian words, or a soft hyphen


@dataclass(frozen=True, slots=True)
class Aside:
    """Text that a stand-in holds the place of."""

    text: str
    place: float  # how far into the sentence, from 0 to 1
    joins_left: bool  # to a word, from which its stand-in had to be spaced
    joins_right: bool


@dataclass(frozen=True, slots=True)
class Masked:
    text: str
    asides: tuple[Aside, ...] = ()


def _find(text: str) -> Iterable[regex.Match[str]]:
    return _PLACEHOLDER.finditer(text) if _TELLTALE.search(text) else ()


def placeholder_spans(text: str) -> list[tuple[int, int]]:
    return [match.span() for match in _find(text)]


def has_words(masked: str) -> bool:
    """Whether anything is left to translate."""
    return any(map(str.isalpha, DIRECTIVE.sub("", masked)))


def mask(text: str, writes: Callable[[str], bool], unwritable_words: bool = False) -> Masked:
    """Replace what the model should not touch. `writes` tells the characters that it has."""
    text = unicodedata.normalize("NFC", text)
    found = [match.span() for match in _find(text) if _is_aside(match, writes)]
    if unwritable_words:
        words = regex.finditer(r"[\p{L}\p{M}\p{N}]+", text)
        found += [word.span() for word in words if not all(map(writes, word[0]))]
    stretches: list[list[int]] = []
    for start, end in sorted(found):
        if stretches and start <= stretches[-1][1]:
            stretches[-1][1] = max(end, stretches[-1][1])
        else:
            stretches.append([start, end])

    parts, asides, done = [], [], 0
    for start, end in stretches:
        aside = Aside(
            text[start:end], start / max(len(text) - (end - start), 1), *_joins(text, start, end)
        )
        asides.append(aside)
        parts += [text[done:start], _spaced(len(asides), aside.joins_left, aside.joins_right)]
        done = end
    return Masked("".join([*parts, text[done:]]), tuple(asides))


def mask_pair(source: str, target: str, writes: Callable[[str], bool]) -> tuple[str, str]:
    """Mask an entry, so that its target uses the stand-ins of its source."""
    masked = mask(source.strip(), writes)
    target = unicodedata.normalize("NFC", target.strip())
    if not masked.asides:
        return masked.text, target
    numbers: dict[str, list[int]] = {}
    for number, aside in enumerate(masked.asides, 1):
        numbers.setdefault(aside.text, []).append(number)

    def stand_in(match: regex.Match[str]) -> str:
        unused = numbers[match[0]]
        number = unused.pop(0) if len(unused) > 1 else unused[0]
        return _spaced(number, *_joins(target, *match.span()))

    return masked.text, regex.sub(r"(?<!%)\L<asides>", stand_in, target, asides=list(numbers))


def _is_aside(match: regex.Match[str], writes: Callable[[str], bool]) -> bool:
    symbol = match["symbol"]
    if symbol is None or _EMOJI.search(symbol):
        return True
    return not _INVISIBLE.match(symbol) and not all(map(writes, symbol))


def _joins(text: str, start: int, end: int) -> tuple[bool, bool]:
    return text[max(start - 1, 0) : start].isalnum(), text[end : end + 1].isalnum()


def _spaced(number: int, left: bool, right: bool) -> str:
    return f"{' ' * left}%{number}{' ' * right}"
