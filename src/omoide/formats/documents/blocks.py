"""From a document's headings and paragraphs to passages."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from omoide.core.entries import Passage, Skipped
from omoide.formats.io.files import EmptyFileError, ExpansionBudget
from omoide.text.segmentation.passages import MOST_WORDS, count_words, cut_paragraph

MOST_HEADING_WORDS = 40  # A longer one is a paragraph in a heading's style.

_EMPTY_CELL = 20  # characters that take as long to read
# Pasted terminal output has colour codes, which would leave "[32m" behind.
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\ufeff\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class Block:
    """A heading, or a paragraph, a list's item or a table's row."""

    text: str
    level: int | None = None  # of a heading; 0 for the document's title
    line: int | None = None
    page: int | None = None


Blocks = Iterable[Block | Skipped]


@dataclass(frozen=True)
class BlockReader:
    """A `PassageReader` for a format that is parsed into blocks."""

    read_blocks: Callable[[Path], Blocks]

    def read_passages(self, path: Path) -> Iterator[Passage | Skipped]:
        return passages_of(self.read_blocks(path), path)

    def read_documents(self, path: Path) -> Iterator[str]:
        yield text_of(self.read_blocks(path), path)


def passages_of(blocks: Blocks, path: Path) -> Iterator[Passage | Skipped]:
    """Join the blocks of each section and page into passages, as long as they fit."""
    held: Passage | None = None
    words = 0
    for piece in _pieces(_with_text(blocks, path)):
        if isinstance(piece, Skipped):
            yield piece
            continue
        more = count_words(piece.text)
        fits = words + more <= MOST_WORDS
        if held and fits and (held.title, held.page) == (piece.title, piece.page):
            held, words = replace(held, text=f"{held.text}\n{piece.text}"), words + more
            continue
        if held:
            yield held
        held, words = piece, more
    if held:
        yield held


def text_of(blocks: Blocks, path: Path) -> str:
    return "\n".join(each.text for each in _with_text(blocks, path) if isinstance(each, Block))


class TableBudget(ExpansionBudget):
    def __init__(self, path: Path) -> None:
        super().__init__(path, "the headers or merged cells of its tables")

    def spend_on_row(self, cells: Sequence[str], header: Sequence[str]) -> None:
        self.spend(sum(map(len, [*cells, *header])) + _EMPTY_CELL * len(cells))


def row_text(cells: Sequence[str], header: Sequence[str] = ()) -> str:
    """Write a row so that it can be read alone, with each cell after its column's heading."""
    cells = [" ".join(cell.split()) for cell in cells]
    if not any(cells):
        return ""
    if len(header) != len(cells) or not any(header):
        return " | ".join(cells).strip()
    named = (pair for pair, _ in groupby(zip(header, cells, strict=True)))
    return "; ".join(
        f"{' '.join(name.split())}: {cell}" if name.strip() else cell
        for name, cell in named
        if cell
    )


def joined_header(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    return [a if a == b else f"{a} {b}" for a, b in zip(upper, lower, strict=True)]


def _with_text(blocks: Blocks, path: Path) -> Iterator[Block | Skipped]:
    blank = True
    for block in blocks:
        if isinstance(block, Skipped):
            yield block
        elif text := _INVISIBLE.sub("", block.text).strip():
            blank = False
            yield replace(block, text=text)
    if blank:
        raise EmptyFileError(f"{path} holds no text; export or copy it again.")


def _pieces(blocks: Blocks) -> Iterator[Passage | Skipped]:
    """Yield each paragraph with its headings as its title, cut if it is too long."""
    headings: dict[int, str] = {}
    bare: Block | None = None  # A heading with nothing under it would be lost, so it becomes text.
    for block in blocks:
        if isinstance(block, Skipped):
            yield block
        elif block.level is None or count_words(block.text) > MOST_HEADING_WORDS:
            bare = None
            yield from _cut(block, headings)
        else:
            if bare and block.level <= max(headings):
                yield from _cut(bare, headings)
            headings = {level: text for level, text in headings.items() if level < block.level}
            headings[block.level], bare = " ".join(block.text.split()), block
    if bare:
        yield from _cut(bare, headings)


def _cut(block: Block, headings: dict[int, str]) -> Iterator[Passage]:
    title = " > ".join(text for text, _ in groupby(headings.values())) or None
    line, counted = block.line, 0
    for start, end in cut_paragraph(block.text):
        line = line and line + block.text.count("\n", counted, start)
        counted = start
        yield Passage(block.text[start:end], title, line=line, page=block.page)
