"""Telling the line breaks that only wrap a text from those that end a line, and wrapping again.

A break may be a wrap unless the layout forbids it, as in a list or a table. It is taken for one if
the sentence evidently goes on: by its grammar, by its punctuation, or because the line is full.
"""

import bisect
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from omoide.text.segmentation.stop_words import stop_words
from omoide.text.syntax.base import Placeholder
from omoide.text.syntax.definitions import markup
from omoide.text.syntax.placeholders import covered, find_placeholders, replaced
from omoide.text.traced import Traced

NARROWEST = 28  # columns; a shorter line is never full
MARGIN = 60  # Longer lines were wrapped to a margin, and shorter ones by eye.
HANGING = 4  # an indent that sets a continuation off, as in XML or in a command's help

_UNSEEN, _LINE_BREAK = "\0", "\1"  # stand for the characters of tags
_GAP = re.compile(r"\t\s*| {3,}|(?<![.!?:)\"'”]) {2}|(?<= )\| ")
_BULLET = re.compile(r"(?:[-*+•–·>#]+|\(?(?:\d{1,2}|[a-z])[.)]) +")
_OPTION = re.compile(r"--?\w|[$|\[]")
_LABEL = re.compile(r"[^\s:]+(?: [^\s:]+)?: ")
_STOP = re.compile(r"[.!?…:;。！？][\"'”’»)]*$")
_SENTENCE_END = re.compile(r"[.!?][\"'”’»)]*(?:$| +[A-Z])")
_OPEN_END = re.compile(r"[\w,)\"'”’»%]-?$|\s[-–—]$|[.!?;][\"'”’»)]*$")
_SPACES = re.compile(r" +(?![ :;!?»]|[-*+•–] )(?<!« )")
# English articles, conjunctions, prepositions and auxiliaries that hardly ever end a line's text.
_DANGLING = re.compile(
    r"an?|the|its|their|your|and|or|but|if|because|whether|than|which|of|to|for|from|with|into|by"
    r"|at|as|is|are|be|been|has|have|will|may|must|should|cannot"
)


@dataclass(frozen=True, slots=True)
class _Line:
    """A line. Its `text` is its last column, without a bullet or tags."""

    start: int  # of its text
    end: int
    text: str
    indent: int
    column: int  # of its text
    has_columns: bool

    @property
    def width(self) -> int:
        return self.column + len(self.text)

    @property
    def words(self) -> list[str]:
        return self.text.split()

    @property
    def has_stop(self) -> bool:
        return bool(_STOP.search(self.text[-4:]))


def wrapped_spans(text: str, language: str = "en") -> list[tuple[int, int]]:
    """Where a text has paragraphs, list items or last columns that run over several lines."""
    spans = []
    for _, lines in groupby(_lines(text) if "\n" in text else (), lambda line: bool(line.text)):
        paragraph = list(lines)
        margin = max(line.width for line in paragraph)
        for block in _blocks(paragraph):
            runs = _runs(block, margin, language)
            spans += [(run[0].start, run[-1].end) for run in runs if len(run) > 1]
    return spans


def unwrap(paragraph: str) -> str:
    first, *others = (line.strip() for line in _split(paragraph))
    lines = pairwise([first, *others])
    return first + "".join(b if re.search(r"\w-$", a[-2:]) else f" {b}" for a, b in lines)


def rewrap(output: Traced, paragraph: str) -> Traced:
    """Wrap a translation to its source's margin or, if that has none, into as many lines."""
    if len(lines := _split(paragraph)) < 2:
        return output
    breaks = [a[len(a.rstrip()) :] + b[: -len(b.lstrip())] for a, b in pairwise(lines)]
    widths = [len(_view(line).replace(_UNSEEN, "").strip()) for line in lines]
    view = _view(output.text)
    gaps = [gap.span() for gap in _SPACES.finditer(view)]
    if max(widths) >= MARGIN and len(breaks[-1].rpartition("\n")[2].expandtabs()) <= 2 * HANGING:
        # What precedes the first line is unknown, so only its own width is sure to fit.
        chosen = list(_filling(view, gaps, widths[0], max(widths[1:-1] or widths)))
    else:
        chosen = list(_proportional(len(view), gaps, widths))
    parts, done = [], 0
    for number, (start, end) in enumerate(chosen):
        parts += [output[done:start], Traced.of(breaks[min(number, len(breaks) - 1)])]
        done = end
    return Traced.join([*parts, output[done:]])


def _filling(
    view: str, gaps: Sequence[tuple[int, int]], first: int, later: int
) -> Iterator[tuple[int, int]]:
    room = first - len(view[: gaps[0][0]].replace(_UNSEEN, "")) if gaps else 0
    for (start, end), (following, _) in pairwise([*gaps, (len(view), 0)]):
        word = following - end - view.count(_UNSEEN, end, following)
        room -= end - start + word
        if room < 0:
            room = later - word
            yield start, end


def _proportional(
    length: int, gaps: Sequence[tuple[int, int]], widths: Sequence[int]
) -> Iterator[tuple[int, int]]:
    total, done, last = sum(widths), 0, -1
    for width in widths[:-1]:
        done += width
        wanted = length * done / total
        after = bisect.bisect(gaps, (wanted,))
        near = range(max(after - 1, 0), min(after + 1, len(gaps)))
        last = max(last + 1, min(near, key=lambda gap: abs(gaps[gap][0] - wanted), default=0))
        yield from gaps[last : last + 1]


def _view(text: str) -> str:
    """The text with a word for each placeholder, and marks for the tags that take no room."""

    def shown(found: Placeholder) -> str:
        if re.fullmatch(markup.LINE_BREAKS, found.text, re.IGNORECASE):
            return _LINE_BREAK * len(found.text)
        seen = {"open": 0, "close": 0, "void": 1}.get(found.role, len(found.text))
        return ("0" * seen).ljust(len(found.text), _UNSEEN)

    found = find_placeholders(text)
    return replaced(text, found, [shown(each) for each in found])


def _split(text: str) -> list[str]:
    ends = (found.end() for found in re.finditer("\n", covered(text, "0")))
    return [text[start:end] for start, end in pairwise([0, *ends, len(text)])]


def _lines(text: str) -> Iterator[_Line]:
    for found in re.finditer(r"(?m)^([^\S\n]*)(.*)", _view(text)):
        line = found[2].rstrip()
        # Far into a line, two spaces are a slip and not a column.
        gaps = [gap.end() for gap in _GAP.finditer(line) if gap[0] != "  " or gap.start() < 40]
        bullet = _BULLET.match(line)
        head = gaps[-1] if gaps else bullet.end() if bullet else 0
        indent, start = len(found[1].expandtabs()), found.start(2)
        column = len((found[1] + line[:head].replace(_UNSEEN, "")).expandtabs())
        own = line[head:].replace(_UNSEEN, "").strip()
        yield _Line(start + head, start + len(line), own, indent, column, bool(gaps))


def _blocks(paragraph: Sequence[_Line]) -> list[list[_Line]]:
    """Cut wherever the layout shows a new line."""
    blocks = [[paragraph[0]]]
    for line, following in pairwise(paragraph):
        is_first = len(blocks[-1]) == 1
        if line.has_columns:
            is_aligned = following.indent >= line.column
        elif is_first and _OPTION.match(line.text):  # Its description starts below it.
            is_aligned = following.indent <= line.indent
        else:
            is_aligned = is_first or following.indent == line.indent
        is_item = (
            following.column > following.indent
            or (_OPTION.match(following.text) and not _dangles(line))
            or (_LABEL.match(following.text) and _LABEL.match(line.text))
            or following.text.startswith(_LINE_BREAK)
        )
        if is_aligned and not is_item and _OPEN_END.search(line.text[-4:]):
            blocks[-1].append(following)
        else:
            blocks.append([following])
    return blocks


def _runs(block: Sequence[_Line], margin: int, language: str) -> list[list[_Line]]:
    """Group the lines that wraps connect."""
    ends = (number for number, line in enumerate(block[:-1], 1) if line.has_stop)
    runs: list[list[_Line]] = []
    for start, end in pairwise([0, *ends, len(block)]):
        first, *others = _sentence_runs(block[start:end], margin, language)
        # A sentence may happen to end at the margin of a wrapped paragraph.
        is_wrapped = runs and max(len(runs[-1]), len(first)) > 1 and margin >= MARGIN
        is_labelled = _LABEL.match(first[0].text)
        if is_wrapped and not is_labelled and _overflows(runs[-1][-1], first[0], margin):
            runs[-1] += first
        else:
            runs.append(first)
        runs += others
    return runs


def _sentence_runs(lines: Sequence[_Line], margin: int, language: str) -> list[list[_Line]]:
    """As `_runs`, for lines of which only the last may end in a stop."""
    is_closed = lines[-1].has_stop
    is_prose = all(len(line.words) > 2 for line in lines[:-1])
    runs = [[lines[0]]]
    last_of_sentence = _end_of_short_opening(lines)
    for number, (line, following) in enumerate(pairwise(lines)):
        word, is_opened = following.words[0].lstrip("(\"'“‘«"), not runs[-1][0].text[0].islower()
        is_full = line.width >= NARROWEST and _overflows(line, following, 0.75 * margin)
        is_at_margin = is_full and line.width >= MARGIN
        hangs = is_prose and following.indent >= runs[-1][0].indent + HANGING
        if word == line.words[0] and not _dangles(line):  # parallel items
            is_wrap = False
        elif _dangles(line):
            is_wrap = is_closed or is_full or (word.islower() and is_prose)
        elif word[:1].islower():
            is_sentence = is_prose and is_opened and is_closed
            is_wrap = is_sentence or is_at_margin or hangs or (is_full and (is_opened or is_closed))
            is_wrap = is_wrap or (line.has_columns and line.text.endswith(","))
        elif not word.istitle() or len(word) == 1:  # a number, a placeholder or an acronym
            is_wrap = hangs and (is_closed or runs[-1][0].has_columns)
            is_wrap = is_wrap or (is_closed and is_at_margin)
        else:  # a name, unless it begins a sentence
            is_name = line.text.endswith(",") or word.lower() not in stop_words(language)
            is_forced = is_at_margin and _overflows(line, following, max(margin - 4, 72))
            is_wrap = is_closed and is_name and (is_forced or (hangs and len(lines) > 2))
        if is_wrap or number < last_of_sentence:
            runs[-1].append(following)
        else:
            runs.append([following])
    return runs


def _end_of_short_opening(lines: Sequence[_Line]) -> int:
    """The line where the first line's sentence stops, if it goes on in lower case; else 0.

    The first line may be of any length. Short lines after it are the items of a list.
    """
    first = lines[0]
    if first.text[:1].isupper() and not first.text.endswith(",") and not first.has_columns:
        for number, line in enumerate(lines[1:], 1):
            if not line.words[0].islower() or not line.text[0].isalpha():
                break
            if _SENTENCE_END.search(line.text):
                return number
            if len(line.words) <= 2 and not _dangles(line):
                break
    return 0


def _dangles(line: _Line) -> bool:
    return len(line.words) > 1 and bool(_DANGLING.fullmatch(line.words[-1]))


def _overflows(line: _Line, following: _Line, margin: float) -> bool:
    """Whether the next word would not have fitted on the line."""
    return line.width + 1 + len(following.words[0]) > margin
