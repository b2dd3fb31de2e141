"""Translating by the API that every release has, so that an old checkout can run this file too."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from omoide import Memory, Translator


def translate(
    folder: str, train: str, languages: list[str], held_out: list[str], texts: list[str], **options
) -> list[dict]:
    """Translate with the memory of `train`, less the entries whose sources are held out."""
    options["languages"] = tuple(languages)
    memory = Memory.open(folder, create=True)
    if not len(memory):
        memory.add_file(train, options["languages"])
    with tempfile.TemporaryDirectory() as scratch:
        if hidden := set(held_out):
            Translator(memory, **options).index()  # The copy keeps the keys.
            memory = Memory.open(shutil.copytree(folder, Path(scratch, "memory")))
            memory.remove(*(entry.id for entry in memory if entry.source in hidden))
        return [each.to_json() for each in Translator(memory, **options).translate_many(texts)]


def serve() -> None:
    json.dump(translate(**json.load(sys.stdin)), sys.stdout)
