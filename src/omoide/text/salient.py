"""Salient spans, as REALM masks them: dates and names, which take world knowledge to fill in."""

import regex

Offsets = tuple[int, int]

_MONTH = "(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th)?", r"(?:1\d{3}|20\d\d)"
_DATE = regex.compile(
    rf"(?<![\w$€£]|\d[.,])(?:{_YEAR}-\d\d-\d\d|\d\d?[./]\d\d?[./]{_YEAR}"
    rf"|(?:{_DAY} {_MONTH}|{_MONTH} {_DAY})(?:,? {_YEAR})?|(?:{_MONTH},? )?{_YEAR}s?)(?!\w|[.,]\d)"
)
_CAPITALISED = regex.compile(r"(?<![\w-])\p{Lu}[\w-]+(?: \p{Lu}[\w-]+)*")


def dates(text: str) -> list[Offsets]:
    """The spans of dates, written in figures or with an English month."""
    return [match.span() for match in _DATE.finditer(text)]


def capitalised(text: str) -> list[Offsets]:
    """The spans of runs of capitalised words, except a single word that begins the text."""
    runs = _CAPITALISED.finditer(text)
    return [run.span() for run in runs if " " in run[0] or regex.search(r"\w", text[: run.start()])]


def with_dates(text: str, names: list[Offsets]) -> list[Offsets]:
    """The spans of the dates, and of the names that overlap none, as a month's name would."""
    found = dates(text)
    apart = [(a, b) for a, b in names if not any(a < end and start < b for start, end in found)]
    return sorted(found + apart)
