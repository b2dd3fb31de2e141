"""Translating a fragment of HTML: its sentences are taken out, and put back translated."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from omoide.core.errors import InputError
from omoide.core.results import Translation
from omoide.formats.catalogs.catalog import Fill
from omoide.formats.html.catalog import HtmlPage
from omoide.tasks.fill.checks import faults_of

_ENCODING = "utf-8-sig"  # Its mark outranks any charset that the text declares.


class HtmlFragment:
    def __init__(self, html: str, language: str) -> None:
        self._html = html
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "text.html")).write_bytes((html or " ").encode(_ENCODING))
            try:
                self._page = HtmlPage(path)
            except InputError as error:
                raise InputError(error.message.template.replace(str(path), "The HTML")) from None
        self._units = list(self._page.units(language))
        self.requests = [unit.forms[0].request for unit in self._units]

    def filled(self, translations: Iterator[Translation]) -> str:
        """Consume one translation for each request, and skip any that broke its tags."""
        own = list(zip(self._units, translations, strict=False))
        if any(each.withheld is not None for _, each in own):
            return ""  # These protocols have no way to say that a part is untranslated.
        fills = {
            unit: Fill({"": each.text})
            for unit, each in own
            if not faults_of(unit, unit.forms[0], each.text)
        }
        if not fills:
            return self._html
        return self._page.document.edited(self._page.edits(fills)).decode(_ENCODING)
