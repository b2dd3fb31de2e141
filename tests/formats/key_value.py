"""The smallest catalog format: a `key=value` on each line. It shows how to add a format."""

import re

from omoide.core.results import Request
from omoide.formats.catalogs.catalog import Form, Unit
from omoide.formats.catalogs.keyed import KeyedCatalog, by_key
from omoide.formats.io.text_file import TextFile


class KeyValueCatalog(KeyedCatalog):
    @staticmethod
    def read_strings(path):
        return by_key(
            path, re.findall(r"^(\w+)=([^\r\n]+)", TextFile.read(path).text, re.MULTILINE)
        )

    def units(self, language):
        sources, translations = self.read_strings(self.files.source), self.translations()
        return [
            Unit((Form(Request(text, key), key=key, translation=translations.get(key)),), line, key)
            for line, (key, text) in enumerate(sources.items(), 1)
        ]

    def render(self, fills):
        # A real format edits the earlier output in place, so that comments and layout stay.
        texts = dict(self.translations())
        for unit, fill in fills.items():
            texts[unit.key] = fill.text if fill.texts else ""
        return "".join(f"{key}={text}\n" for key, text in texts.items() if text).encode()
