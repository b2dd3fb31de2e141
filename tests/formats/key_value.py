"""The smallest catalog format: a `key=value` on each line. It shows how to add a format."""

import re

from omoide.core.results import Request
from omoide.formats.catalogs.catalog import Form, Unit
from omoide.formats.catalogs.keyed import KeyedCatalog, by_key
from omoide.formats.io.text_file import TextEdit, TextFile

LINE = re.compile(r"^(\w+)=([^\r\n]*)(\r?\n|\Z)", re.MULTILINE)


class KeyValueCatalog(KeyedCatalog):
    @staticmethod
    def read_strings(path):
        lines = LINE.finditer(TextFile.read(path).text)
        return by_key(path, ((line[1], line[2]) for line in lines if line[2]))

    def units(self, language):
        source, translations = TextFile.read(self.files.source), self.translations()
        units = []
        for line in (line for line in LINE.finditer(source.text) if line[2]):
            key, text = line[1], line[2]
            form = Form(Request(text, key), key=key, translation=translations.get(key))
            units.append(Unit((form,), source.line(line.start()), key))
        return units

    def render(self, fills):
        # Editing a file, rather than writing it anew, keeps its comments and its layout.
        base = TextFile.read(self.files.earlier or self.files.source)
        texts = {unit.key: fill.text if fill.texts else None for unit, fill in fills.items()}
        edits = []
        for line in LINE.finditer(base.text):
            # A source text that is left in a new file would pass for a translation.
            if text := texts.pop(line[1], line[2] if self.files.earlier else None):
                edits.append(TextEdit(*line.span(2), text))
            else:
                edits.append(TextEdit(*line.span(), ""))
        if added := [f"{key}={text}{base.newline}" for key, text in texts.items() if text]:
            gap = "" if base.text.endswith("\n") else base.newline
            edits.append(TextEdit(len(base.text), len(base.text), gap + "".join(added)))
        return base.edited(edits)
