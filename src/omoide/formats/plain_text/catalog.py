"""Filling plain text, a line at a time."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from omoide.core.results import Request
from omoide.formats.catalogs.catalog import Fills, Form, Unit
from omoide.formats.catalogs.running_text import RunningTextCatalog
from omoide.formats.io.text_file import TextEdit, TextFile


class PlainText:
    language: str | None = None

    def __init__(self, path: Path) -> None:
        self.document = TextFile.read(path)
        lines = re.finditer(r"[^\r\n]+", self.document.text)
        self._spans = [line.span() for line in lines if line[0].strip()]
        self._lines: dict[Unit, tuple[int, int]] = {}

    def blocks(self) -> Sequence[tuple[int, int]]:
        return self._spans

    @staticmethod
    def plain(written: str) -> str:
        return written

    @staticmethod
    def layout(written: str) -> str:
        return written.rstrip()

    def units(self, language: str) -> Mapping[Unit, int]:
        for start, end in self._spans:
            form = Form(Request(self.document.text[start:end]))
            self._lines[Unit((form,), self.document.line(start))] = start, end
        return {unit: start for unit, (start, _) in self._lines.items()}

    def edits(self, fills: Fills) -> Iterator[TextEdit]:
        # A line stays one line, so that the two files can be paired.
        for unit, fill in fills.items():
            yield TextEdit(*self._lines[unit], re.sub(r"[\r\n]+", " ", fill.text))


class PlainTextCatalog(RunningTextCatalog):
    parse = PlainText
