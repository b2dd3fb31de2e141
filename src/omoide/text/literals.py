"""Numbers and identifiers: text that a model reads, and must then copy."""

import re
from collections import Counter

_IDENTIFIER = re.compile(
    r"""(?<![\w/.-])(?:
        (?:~|\.\.?)?/[\w.-]++(?:/[\w.*-]*+)++ | [\w.-]++(?:/[\w.*-]++){2,}+(?<![A-Za-z]{6})  # paths
      | --?[A-Za-z][\w-]*+                                  # options
      | \w*+(?:(?:\.|::)[A-Za-z_]\w++)++(?:\(\))? | \w++\(\)  # files, members, calls
      | \d++(?:\.\d++){3,}+
      | (?=[a-z]++[A-Z]|\w*?(?:_|[A-Za-z]\d))\w{2,}+           # snake_case, camelCase, SHA256
    )""",
    re.VERBOSE | re.ASCII,
)
DIGITS = re.compile(r"\d+")
NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_GROUPING = re.compile(r"(?<=\d)[.,' \u00a0\u202f](?=\d{3}\b)")


def identifier_spans(text: str) -> list[tuple[int, int]]:
    found = _IDENTIFIER.finditer(text)
    return [(match.start(), match.start() + len(match[0].rstrip("."))) for match in found]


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
