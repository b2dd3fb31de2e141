"""The part of a text that shows why a query found it."""

from collections.abc import Sequence

from omoide.text.segmentation.terms import Analyser

Place = tuple[str, int, int]  # a term, and its start and end


def excerpt(
    text: str, query: str, analyser: Analyser, width: int | None = None
) -> list[tuple[str, bool]]:
    """A one-line excerpt of about `width` characters, in pieces marked as matching or not."""
    text = " ".join(text.split())
    wanted = set(analyser.terms(query))
    places = sorted((p for p in analyser.places(text) if p[0] in wanted), key=lambda p: p[1:])
    start, end = _window(text, places, width) if width and len(text) > width else (0, len(text))
    marks: list[list[int]] = []
    for _, first, last in places:
        if start <= first and last <= end:
            if marks and first <= marks[-1][1] + (text[first - 1] == " "):
                marks[-1][1] = max(marks[-1][1], last)
            else:
                marks.append([first, last])
    edges = [start, *(edge for mark in marks for edge in mark), end]
    pieces = [(text[edges[i] : edges[i + 1]], i % 2 == 1) for i in range(len(edges) - 1)]
    pieces = [("…" * (start > 0), False), *pieces, ("…" * (end < len(text)), False)]
    return [piece for piece in pieces if piece[0]]


def _window(text: str, places: Sequence[Place], width: int) -> tuple[int, int]:
    """The first window with the most distinct terms, cut at spaces where there are any."""
    lead = width // 5

    def distinct(first: int) -> int:
        limit = places[first][1] + width - lead
        return len({term for term, _, end in places[first : first + width] if end <= limit})

    anchor = places[max(range(len(places)), key=distinct)][1] if places else 0
    start = max(0, min(anchor - lead, len(text) - width))
    end = start + width
    if start:
        start = text.find(" ", start - 1, min(anchor, start + lead)) + 1 or start
    if end < len(text) and (space := text.rfind(" ", end - lead, end + 1)) > 0:
        end = space
    return start, end
