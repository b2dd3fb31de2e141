"""Placeholders for inline codes that stand alone and carry no text of their own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count


@dataclass(frozen=True, slots=True)
class StandaloneCode:
    """A code such as `<ph x="4"/>`. Its key, if any, links it to its copy in the other text."""

    key: str | None


Parts = Sequence[str | StandaloneCode]


def number_codes(source: Parts, target: Parts) -> tuple[str, str]:
    """Write both texts with their codes as {1}, {2}… in source order, paired by key and order."""
    words = "".join(part for part in (*source, *target) if isinstance(part, str))
    taken = set(re.findall(r"\{\d+\}", words))
    fresh = (mark for number in count(1) if (mark := f"{{{number}}}") not in taken)
    marks: dict[tuple[StandaloneCode, int], str] = {}

    def render(segment: Parts) -> str:
        texts = []
        occurrences: dict[StandaloneCode, int] = {}
        for part in segment:
            if isinstance(part, StandaloneCode):
                occurrences[part] = occurrences.get(part, 0) + 1
                counterpart = part, occurrences[part]
                if counterpart not in marks:
                    marks[counterpart] = next(fresh)
                part = marks[counterpart]
            texts.append(part)
        return "".join(texts)

    return render(source), render(target)
