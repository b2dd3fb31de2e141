"""Filling Markdown and MDX a block at a time, with inline markup kept in the sentence."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from omoide.core.errors import InputError
from omoide.core.results import Request
from omoide.formats.catalogs.catalog import Fills, Form, Unit
from omoide.formats.catalogs.inline import Sentence
from omoide.formats.catalogs.running_text import PairableCatalog, Segment
from omoide.formats.io.text_file import TextEdit, TextFile, too_deep
from omoide.formats.markdown.blocks import TextBlock, TooDeepError, find_blocks
from omoide.formats.markdown.front_matter import Field, read_front_matter
from omoide.formats.markdown.jsx import UnclosedError
from omoide.formats.markdown.parser import parser
from omoide.formats.markdown.sentences import InlineText


class MarkdownPage:
    language: str | None = None
    is_mdx = False

    def __init__(self, path: Path) -> None:
        self.document = TextFile.read(path)
        self._fields, start = read_front_matter(self.document)
        try:
            blocks = find_blocks(self.document.text, parser(self.is_mdx), start)
        except TooDeepError:
            raise too_deep(path) from None
        except UnclosedError as error:
            raise self._unclosed(error.args[0]) from None
        self._texts = [InlineText(each, parser(self.is_mdx), blocks.env) for each in blocks.found]
        self._units: dict[Unit, Field | InlineText] = {}

    def blocks(self) -> Sequence[tuple[int, int]]:
        # A field includes its key, so that it never takes over the translation of a heading.
        places: list[Field | TextBlock] = [*self._fields, *(text.block for text in self._texts)]
        return [(each.start, each.end) for each in places]

    @staticmethod
    def plain(written: str) -> str:
        """Wrapping a paragraph anew is no edit."""
        lines = re.split(r"(?:\r\n?|\n)[ \t>]*", written)
        with_breaks = (f"{line.rstrip()}\\" if line.endswith("  ") else line for line in lines)
        return re.sub(r"[ \t]+", " ", " ".join(with_breaks))

    @staticmethod
    def layout(written: str) -> str:
        """A formatter pads a table's cells, and its row of dashes with them."""
        return re.sub("-+", "-", "".join(written.split()))

    def segments(self) -> list[Segment]:
        fields = [Segment(each.key, Sentence([each.value])) for each in self._fields]
        return fields + [Segment(text.block.kind, self._sentence(text)) for text in self._texts]

    def units(self, language: str) -> Mapping[Unit, int]:
        offsets = {}
        sources: list[Field | InlineText] = [*self._fields, *self._texts]
        for source, segment, (start, _) in zip(
            sources, self.segments(), self.blocks(), strict=True
        ):
            if segment.sentence.has_words:
                form = Form(Request(segment.sentence.text), check=source.written)
                unit = Unit((form,), self.document.line(start))
                self._units[unit], offsets[unit] = source, start
        return offsets

    def edits(self, fills: Fills) -> Iterator[TextEdit]:
        for unit, fill in fills.items():
            source = self._units[unit]
            if fill.text == unit.forms[0].request.text:
                continue
            written = source.written(fill.text)
            if isinstance(source, Field):
                yield TextEdit(source.value_start, source.end, written)
            else:
                line_start = self.document.newline + source.block.margin
                yield TextEdit(
                    source.block.start, source.block.end, written.replace("\n", line_start)
                )

    def _sentence(self, text: InlineText) -> Sentence:
        try:
            return text.sentence
        except UnclosedError:
            raise self._unclosed(self.document.line(text.block.start)) from None

    def _unclosed(self, line: int) -> InputError:
        return InputError(
            f"{self.document.path} has a brace that is not closed in the block at line {line}; "
            "close it, or write it as \\{."
        )


class MdxPage(MarkdownPage):
    is_mdx = True


class MarkdownCatalog(PairableCatalog):
    parse = MarkdownPage


class MdxCatalog(MarkdownCatalog):
    parse = MdxPage
