"""Reading plain text as passages, from the paragraphs between blank lines."""

import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from omoide.core.entries import Passage
from omoide.formats.io.lines import read_document, split_lines
from omoide.text.segmentation.passages import cut_paragraph

# A corpus may have no blank line at all, and must not be held whole.
_PARAGRAPH_CHARACTERS = 1_000_000
_SAMPLED_LINES = 50


def read_passages(path: Path) -> Iterator[Passage]:
    for line, paragraph in _paragraphs(path):
        counted = 0
        for start, end in cut_paragraph(paragraph):
            line += paragraph.count("\n", counted, start)
            counted = start
            yield Passage(paragraph[start:end], line=line)


def read_documents(path: Path) -> Iterator[str]:
    yield "\n".join(read_lines(path)).strip()


def looks_like_table(path: Path) -> bool:
    """Whether nearly all of the first lines have a tab between two texts."""
    sample = list(islice(filter(None, map(str.strip, read_lines(path))), _SAMPLED_LINES))
    return sum("\t" in line for line in sample) >= 0.8 * len(sample)


def read_lines(path: Path) -> Iterator[str]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    return split_lines(map(newlines.decode, read_document(path)), str(path))


def _paragraphs(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each paragraph after the number of its first line."""
    lines: list[str] = []
    first = size = 0
    for number, line in enumerate(read_lines(path), 1):
        blank = not line.strip()
        if lines and (blank or size > _PARAGRAPH_CHARACTERS):
            yield first, "\n".join(lines)
            lines, size = [], 0
        if not blank:
            first = first if lines else number
            lines.append(line)
            size += len(line)
    if lines:
        yield first, "\n".join(lines)
