"""Finding the paragraphs, headings and cells of a Markdown text, with their offsets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from omoide.formats.io.text_file import MAX_DEPTH

# Lines of a paragraph that are syntax to a common extension: containers, alerts and templates.
_DIRECTIVE = re.compile(
    r"(?::::|!!! |\?\?\?\+? |=== \"|--8<--).*|\[![A-Za-z]+\]|\[TOC\]"
    r"|\{%[^%]*%\}|\{\{[<%][^{}]*\}\}|\{:[^{}]*\}"
)
_MARKER = re.compile(r"(?:\[\^[^\s\]]+\]:|\[[ xX]\]|:)[ \t]+")  # footnote, task, definition
_ANCHOR = re.compile(r"(?<![ \t])[ \t]*+\\?\{(?:#|/\*|:)[^{}]*\}$")


class TooDeepError(ValueError):
    """The parser would drop a part of the text."""


@dataclass(frozen=True, slots=True)
class TextBlock:
    start: int
    end: int
    kind: str  # "p", "h1" to "h6", "th" or "td"
    content: str  # without the indentation and quote marks of its lines
    margin: str = ""  # what its later lines begin with
    starts_line: bool = True  # whether its first characters could open another kind of block


@dataclass
class Blocks:
    """The blocks of a text from `start` on, and its link reference definitions in `env`."""

    found: list[TextBlock] = field(default_factory=list)
    env: dict[str, Any] = field(default_factory=dict)


def find_blocks(text: str, parser: MarkdownIt, start: int = 0) -> Blocks:
    lines = list(re.finditer(r"([^\r\n]*)(?:\r\n?|\n|\Z)", text))
    source = "\n".join(line[1] if line.start() >= start else "" for line in lines)
    blocks = Blocks()
    tokens: list[Token] = []
    parser.block.parse(source, parser, blocks.env, tokens)
    place = 0  # within a table's row
    for opening, token in pairwise(tokens):
        if token.level >= MAX_DEPTH - 1:
            raise TooDeepError
        if token.type == "tr_open" and token.map:
            place = lines[token.map[0]].start()
        if not (token.type == "inline" and token.map and token.content):
            continue
        line = lines[token.map[0]]
        if opening.tag in ("th", "td"):
            written = token.content.replace("|", r"\|")
            begin = text.index(written, place, line.end())
            is_first = place == line.start() and "|" not in text[place:begin]
            place = begin + len(written)
            blocks.found.append(TextBlock(begin, place, opening.tag, token.content, "", is_first))
        elif opening.markup.startswith("#"):
            after = text.index(opening.markup, line.start()) + len(opening.markup)
            begin, content = text.index(token.content, after), _ANCHOR.sub("", token.content)
            heading = TextBlock(begin, begin + len(content), opening.tag, content, "", False)
            blocks.found.append(heading)
        else:
            blocks.found += _paragraphs(token.content, lines[slice(*token.map)], opening.tag)
    return blocks


def _paragraphs(content: str, lines: list[re.Match[str]], kind: str) -> Iterator[TextBlock]:
    """Divide a paragraph where an extension would."""
    runs: list[list[tuple[int, str, str]]] = [[]]  # for each line: offset, margin and text
    for line, written in zip(lines, content.split("\n"), strict=False):
        words = written.lstrip(" \t")
        column = line[1].rindex(words)
        if _DIRECTIVE.fullmatch(words.rstrip()):
            runs.append([])
            continue
        if marker := _MARKER.match(words):
            runs.append([])
            column, words = column + marker.end(), words[marker.end() :]
        runs[-1].append((line.start() + column, line[1][:column], words))
    for run in filter(None, runs):
        text = "\n".join(words for _, _, words in run).rstrip(" \t")
        offset, margin, last = run[-1]
        yield TextBlock(run[0][0], offset + len(last.rstrip(" \t")), kind, text, margin)
