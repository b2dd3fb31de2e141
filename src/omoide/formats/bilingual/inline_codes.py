"""Placeholders for inline codes that stand alone and carry no text of their own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count


@dataclass(frozen=True, slots=True)
class Code:
    """A code such as `<ph x="4"/>`. Its key, if any, links it to its twin in the other language."""

    key: str | None


Segment = Sequence[str | Code]


def number_codes(source: Segment, target: Segment) -> tuple[str, str]:
    """Both texts, with codes as {1}, {2}… in source order. Codes of equal keys pair up in order."""
    words = "".join(part for part in (*source, *target) if isinstance(part, str))
    taken = set(re.findall(r"\{\d+\}", words))
    fresh = (mark for number in count(1) if (mark := f"{{{number}}}") not in taken)
    marks: dict[tuple[Code, int], str] = {}

    def render(segment: Segment) -> str:
        texts = []
        occurrences: dict[Code, int] = {}
        for part in segment:
            if isinstance(part, Code):
                occurrences[part] = occurrences.get(part, 0) + 1
                twin = part, occurrences[part]
                if twin not in marks:
                    marks[twin] = next(fresh)
                part = marks[twin]
            texts.append(part)
        return "".join(texts)

    return render(source), render(target)
