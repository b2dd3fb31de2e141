"""Finding and comparing numbers and identifiers, which the model sees and must copy."""

import re
from collections import Counter

_AFTERNOON = r"\b(1[01]|0?[1-9])((?::\d\d){0,2})[ ]?(?:PM\b|pm\b|p\.m\b)"
_IDENTIFIER = re.compile(
    r"""(?<![\w/.-])(?:
        (?:~|\.\.?)?/[\w.-]++(?:/[\w.*-]*+)++ | [\w.-]++(?:/[\w.*-]++){2,}+(?<![A-Za-z]{6})  # paths
      | --?[A-Za-z][\w-]*+                                  # options
      | \w*+(?:(?:\.|::)[A-Za-z_]\w++)++(?:\(\))? | \w++\(\)  # files, members, calls
      | \d++(?:\.\d++){3,}+ | AFTERNOON
      | (?=[a-z]++[A-Z]|\w*?(?:_|[A-Za-z]\d))\w{2,}+           # snake_case, camelCase, SHA256
    )""".replace("AFTERNOON", _AFTERNOON),
    re.VERBOSE | re.ASCII,
)
DIGITS = re.compile(r"\d+")
NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_GROUPING = re.compile(r"(?<=\d)[.,' \u00a0\u202f](?=\d{3}\b)")


def identifier_spans(text: str) -> list[tuple[int, int]]:
    found = _IDENTIFIER.finditer(text)
    return [(match.start(), match.start() + len(match[0].rstrip("."))) for match in found]


def with_hours_of(output: str, source: str) -> str:
    """The source with 15:30 for 3:30 PM, where the output has made that change."""

    def hour(time: re.Match[str]) -> str:
        later = str(int(time[1]) + 12)
        return later + time[2] if later in DIGITS.findall(output) else time[0]

    return re.sub(_AFTERNOON, hour, source)


def numbers_in(text: str) -> list[str]:
    """The numbers of a text in order, without their separators."""
    return ["".join(DIGITS.findall(number)) for number in NUMBER.findall(text)]


def number_differences(source: str, output: str) -> tuple[Counter[str], Counter[str]]:
    """The runs of digits that an output lacks, and those that it adds.

    Thousands may be grouped in another way, and leading zeros may come and go.
    """

    def readings(text: str) -> list[Counter[str]]:
        texts = _GROUPING.sub("", text), text
        return [Counter(_value(run) for run in DIGITS.findall(each)) for each in texts]

    pairs = [(a - b, b - a) for a in readings(source) for b in readings(output)]
    return min(pairs, key=lambda pair: pair[0].total() + pair[1].total())


def _value(run: str) -> str:
    return "".join(str(int(digit)) for digit in run).lstrip("0") or "0"
