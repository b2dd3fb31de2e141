"""The colon, ellipsis or stop that ends a label, and how a memory's targets write it."""

import re
from collections import Counter
from collections.abc import Iterable

from omoide.core.entries import Entry
from omoide.text.syntax.placeholders import covered

_MARK = re.compile(r"\s?(?:\.\.\.|…{1,2}|[:：.。।])$")
_ABBREVIATION = re.compile(r"[^\W\d]{1,3}\.")  # "No." is not "No"


def split_mark(text: str) -> tuple[str, str]:
    """A text without its final mark, and that mark with any space before it."""
    found = _MARK.search(covered(text, "x"))
    if found is None or not found.start() or _ABBREVIATION.fullmatch(text):
        return text, ""
    return text[: found.start()], text[found.start() :]


def kind_of(mark: str) -> str:
    mark = mark.strip()
    return "…" if mark in ("...", "……") else {"：": ":", "。": ".", "।": "."}.get(mark, mark)


def usual_mark(mark: str, entries: Iterable[Entry]) -> str:
    """How most targets write a source's final mark: " :" in French, or "。" in Japanese."""
    alike, others = Counter[str](), Counter[str]()
    for entry in entries:
        theirs, written = (split_mark(text.strip())[1] for text in (entry.source, entry.target))
        if kind_of(theirs) == kind_of(written) == kind_of(mark):
            (alike if theirs == mark else others)[written] += 1
    counts = alike or others
    return max(counts, key=counts.__getitem__, default=mark)


def with_mark(target: str, old: str, new: str) -> str | None:
    """A target whose source ended in `old`, ending in `new`; or None if it ends in another way."""
    body, own = split_mark(target)
    if kind_of(own) == "." and kind_of(old) != "." and len(body.split()[-1]) <= 4:
        body, own = target, ""  # The stop may be an abbreviation's.
    if re.search(r"[!?！？,;]$", body) or (own and not old and kind_of(own) != "."):
        return None
    return body if body.endswith(".") and new == "." else body + new
