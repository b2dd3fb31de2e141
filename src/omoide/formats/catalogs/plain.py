"""Plain text, a line at a time."""

import re
from collections.abc import Sequence
from pathlib import Path

from omoide.core.entries import Pair, Sides
from omoide.core.results import Request
from omoide.formats.catalogs.catalog import Fills, Form, Unit
from omoide.formats.catalogs.document import Document, Edit


class PlainCatalog:
    def __init__(self, path: Path) -> None:
        self._document = Document.read(path)
        self._lines = {
            Unit((Form(Request(line[0])),), self._document.line(line.start())): line.span()
            for line in re.finditer(r"[^\r\n]+", self._document.text)
            if line[0].strip()
        }

    def languages(self) -> tuple[Sides, Sides]:
        return (None, None), (None, None)

    def pairs(self) -> Sequence[Pair]:
        return ()

    def units(self, language: str) -> Sequence[Unit]:
        return list(self._lines)

    def render(self, fills: Fills) -> bytes:
        # A line stays one line, so that the two files can be paired.
        return self._document.edited(
            Edit(*self._lines[unit], re.sub(r"[\r\n]+", " ", fill.text))
            for unit, fill in fills.items()
        )
