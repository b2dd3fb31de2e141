"""Finding the text of SubRip and WebVTT cues, divided where another speaker starts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from omoide.core.errors import InputError
from omoide.formats.io.text_file import TextFile

_TIME = r"(?:\d++:)?\d\d?:\d\d?(?:[.,:]\d{1,3})?"
_TIMING = re.compile(rf"\s*+({_TIME})\s*+-->\s*+({_TIME})(?:\s.*)?")
_NOT_A_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
NEW_SPEAKER = re.compile(r"(?:<[^<>]*+>|\{\\[^{}]*+\}|\s)*?(?:[-‐–—](?![\d-])|>>|&gt;&gt;|<v[ .])")

_Line = re.Match[str]


@dataclass(frozen=True, slots=True)
class Turn:
    """The lines of a cue that one speaker says."""

    start: int
    end: int
    shown: float  # in seconds
    hidden: float


def read_turns(document: TextFile, is_vtt: bool) -> list[Turn]:
    if is_vtt and not document.text.startswith("WEBVTT"):
        raise InputError(f"{document.path} lacks WEBVTT at line 1; add that line and a blank one.")
    turns: list[Turn] = []
    timing: _Line | None = None
    for lines in _paragraphs(document.text, is_vtt):
        arrows = [place for place, line in enumerate(lines) if "-->" in line[1]]
        if is_vtt and not arrows and _NOT_A_CUE.match(lines[0][1]):
            continue
        if arrows in ([0], [1]):
            timing = _TIMING.fullmatch(lines[arrows[0]][1])
            if not timing:
                remedy = "write it as 00:00:01,000 --> 00:00:02,500".replace(",", ",."[is_vtt])
                raise _malformed(document, lines[arrows[0]], "a timing that is not valid", remedy)
            lines = lines[arrows[0] + 1 :]
        elif arrows:
            remedy = "put a blank line before each cue"
            raise _malformed(document, lines[arrows[-1]], "a timing within a cue's text", remedy)
        elif is_vtt or not timing or lines[0][1].strip().isdecimal():
            # SubRip's players show other text after a blank line as a part of the cue before it.
            remedy = "give it a line with -->, or remove the blank line before it"
            raise _malformed(document, lines[0], "a cue without a timing", remedy)
        lines = [line for line in lines if line[1].strip()]
        firsts = [n for n, line in enumerate(lines) if not n or NEW_SPEAKER.match(line[1])]
        for first, after in pairwise([*firsts, len(lines)]):
            span = lines[first].start(), lines[after - 1].end(1)
            turns.append(Turn(*span, _seconds(timing[1]), _seconds(timing[2])))
    return turns


def _paragraphs(text: str, is_vtt: bool) -> Iterator[list[_Line]]:
    """In WebVTT, a line of spaces that follows a timing belongs to the cue."""
    lines = list(re.finditer(r"([^\r\n]*)(?:\r\n?|\n|\Z)", text))
    padding = {b for a, b in pairwise(lines) if is_vtt and b[1].isspace() and "-->" in a[1]}
    for is_blank, run in groupby(lines, lambda line: not (line[1].strip() or line in padding)):
        if not is_blank:
            yield list(run)


def _seconds(time: str) -> float:
    fields = re.split("[.,]", time)
    hours, minutes, seconds = ["0", *fields[0].split(":")[:3]][-3:]
    return float(hours) * 3600 + int(minutes) * 60 + float(".".join([seconds, *fields[1:]]))


def _malformed(document: TextFile, line: _Line, cause: str, remedy: str) -> InputError:
    return InputError(
        f"{document.path} has {cause} at line {document.line(line.start())}; {remedy}."
    )
