"""Aligning a post-edited translation with its source, to find the sentence pairs to learn."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise

from rapidfuzz.distance import Indel

from omoide.core.results import Segment
from omoide.text.segmentation.sentences import edges, split_at_stops, split_lines, split_sentences
from omoide.text.segmentation.words import words

_UNFINISHED = re.compile(r".{29}[^\s.!?:] *\n *\Z")  # a long line that ends within a sentence
_REACH = 3  # sentences on either side, among which one may have been moved
_CLEARLY = 0.25  # by how much one similarity must exceed another
_SAFELY = 0.2  # by how much an edit must be closer to its original than to an edited neighbour's


def edited_pairs(
    source: str, segments: Sequence[Segment], edited: str, language: str
) -> list[Segment]:
    """Return the segments of a translation that `edited` has changed, with their new text.

    Where sentences were merged, dropped or moved, their line is returned instead, or else the whole
    text. Those are matched exactly, so the edit comes back as it was made. An edit that changes
    nothing approves every segment.
    """
    whole = [Segment(source.strip(), edited.strip())]
    lines = _by_line(segments)
    is_unchanged = edited.strip() == _joined(segments).text.strip()
    if len(segments) == 1:
        return whole
    if len(lines) == 1 and "\n" in source.strip():  # A wrapped paragraph is looked up unwrapped.
        segments = [Segment(each.source, _unwrapped(each.text)) for each in segments]
        edited = _unwrapped(edited)
    found: list[Segment] | None
    if is_unchanged:
        found = [each for each in segments if _has_words(each)]
    elif len(lines) == 1:
        found = _changed(segments, edited, language)
    else:
        found = _changed_in_lines(lines, edited, language)
    pairs = [
        *dict.fromkeys(Segment(each.source.strip(), each.text.strip()) for each in found or ())
    ]
    sources = {each.source for each in pairs}
    is_clear = 0 < len(sources) == len(pairs) and sources.isdisjoint(_fragments(lines))
    return pairs if is_clear else whole


def _fragments(lines: Sequence[Sequence[Segment]]) -> Iterator[str]:
    """Yield the sources around a line break within a sentence, since words may cross it."""
    for first, second in pairwise(lines):
        parts = _joined(first), _joined(second), first[-1], second[0]
        if _UNFINISHED.search(parts[0].source) and parts[1].source.lstrip()[:1].islower():
            yield from (each.source.strip() for each in parts)


def _changed_in_lines(
    lines: Sequence[Sequence[Segment]], edited: str, language: str
) -> list[Segment] | None:
    texts = [text for text in edited.splitlines() if text.strip()]
    if len(texts) != len(lines) or _is_reordered([*map(_joined, lines)], texts):
        return _changed([segment for line in lines for segment in line], edited, language)
    found = []
    for line, text in zip(lines, texts, strict=True):
        if text.strip() != _joined(line).text.strip():
            found += _changed(line, text, language) or [Segment(_joined(line).source, text)]
    return found


def _changed(segments: Sequence[Segment], edited: str, language: str) -> list[Segment] | None:
    """Return the changed segments, or None if the edit cannot be aligned with them."""
    texts = _aligned(segments, _pieces(edited), language)
    if texts is None or _is_reordered(segments, texts) or _is_doubtful(segments, texts):
        return None
    pairs = zip(segments, texts, strict=True)
    found = [Segment(old.source, new) for old, new in pairs if new.strip() != old.text.strip()]
    return found if all(map(_has_words, found)) else None


def _has_words(segment: Segment) -> bool:
    """Tell text from a lone tag such as <br>, which is a segment too."""
    return any(map(str.isalnum, words(segment.source)))


def _aligned(segments: Sequence[Segment], pieces: list[str], language: str) -> list[str] | None:
    """Return each segment's text in the edit, using the unchanged segments as anchors."""
    anchors = [(-1, 0, 0), *_unchanged(segments, pieces), (len(segments), len(pieces), 0)]
    texts: list[str] = []
    for (before, _, start), (after, end, stop) in pairwise(anchors):
        count, gap = after - before - 1, pieces[start:end]
        if count:
            sentences = [
                each
                for line in split_lines("".join(gap))
                for each in split_sentences(line, language)
                if each.strip()
            ]
            cuts = [["".join(gap)], sentences, gap] if gap else []
            if not (fitting := [cut for cut in cuts if len(cut) == count]):
                return None
            texts += fitting[0]
        elif texts:  # What was inserted goes with the sentence before it, if there is one.
            texts[-1] += "".join(gap)
        else:
            end = start
        if after < len(segments):
            texts.append("".join(pieces[end:stop]))
    return texts


def _unchanged(segments: Sequence[Segment], pieces: list[str]) -> Iterator[tuple[int, int, int]]:
    """Yield the number of each unchanged segment, and the range of its pieces in the edit."""
    own = [[piece.strip() for piece in _pieces(segment.text)] for segment in segments]
    old, new = [piece for its in own for piece in its], [piece.strip() for piece in pieces]
    blocks = iter(Indel.opcodes(old, new).as_matching_blocks())
    block = next(blocks)
    for number, (start, end) in enumerate(pairwise([0, *accumulate(map(len, own))])):
        while block.a + block.size < end:
            block = next(blocks)
        if block.a <= start < end:
            yield number, start + block.b - block.a, end + block.b - block.a


def _pieces(text: str) -> list[str]:
    """Split wherever a sentence could end, so that no split depends on its neighbours."""
    pieces: list[str] = []
    for piece in (each for line in split_lines(text) for each in split_at_stops(line)):
        if piece.strip():
            pieces.append(piece)
        elif pieces:
            pieces[-1] += piece
    return pieces


def _is_reordered(old: Sequence[Segment], new: Sequence[str]) -> bool:
    """Whether a new text is clearly more like a neighbour's old text than like its own."""
    olds = [segment.text.strip() for segment in old]
    for place, text in enumerate(map(str.strip, new)):
        if text == olds[place]:
            continue
        own = Indel.normalized_similarity(text, olds[place])
        near = olds[max(place - _REACH, 0) : place + _REACH + 1]
        if max(Indel.normalized_similarity(text, each) for each in near) > own + _CLEARLY:
            return True
    return False


def _is_doubtful(old: Sequence[Segment], new: Sequence[str]) -> bool:
    """Whether two edited sentences, with no unchanged one between them, may have traded content."""
    edits = [(was.text.strip(), text.strip()) for was, text in zip(old, new, strict=True)]
    runs = ([*run] for is_same, run in groupby(edits, lambda e: e[0] == e[1]) if not is_same)
    return any(
        _may_draw_on(first, second) or _may_draw_on(second, first)
        for run in runs
        for place, first in enumerate(run)
        for second in run[place + 1 : place + _REACH + 1]
    )


def _may_draw_on(edit: tuple[str, str], other: tuple[str, str]) -> bool:
    """Each is a text before and after its edit."""
    (old, new), (other_old, other_new) = edit, other
    gained = set(words(new)).difference(words(old))
    lost = set(words(other_old)).difference(words(other_new))
    lead = Indel.normalized_similarity(new, old) - Indel.normalized_similarity(new, other_old)
    return lead < _SAFELY or any(map(str.isalnum, gained & lost))


def _by_line(segments: Sequence[Segment]) -> list[Sequence[Segment]]:
    ends = [n for n, each in enumerate(segments[:-1], 1) if "\n" in edges(each.source)[2]]
    return [segments[start:end] for start, end in pairwise([0, *ends, len(segments)])]


def _joined(segments: Sequence[Segment]) -> Segment:
    return Segment("".join(s.source for s in segments), "".join(s.text for s in segments))


def _unwrapped(text: str) -> str:
    return re.sub(r"\s+", lambda space: " " if "\n" in space[0] else space[0], text)
