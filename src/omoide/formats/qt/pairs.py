"""Importing the finished translations of a Qt .ts file."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from omoide.core.entries import Languages, Pair, Sides, Skipped
from omoide.formats.qt.parser import VARIANT_SEPARATOR, QtFile


def declared_languages(path: Path, source: str | None, target: str | None) -> Sides:
    return QtFile(path).languages


def read_pairs(path: Path, languages: Languages | None) -> Iterator[Pair | Skipped]:
    return message_pairs(QtFile(path))


def message_pairs(file: QtFile) -> Iterator[Pair | Skipped]:
    wordings: dict[str, set[str]] = defaultdict(set)
    for message in file.messages:
        if not message.state:
            wordings[message.source].update(filter(None, message.texts))
    for message in file.messages:
        if not message.is_live:
            yield Skipped("obsolete")
        elif not any(message.texts):
            yield Skipped("untranslated")
        elif message.state:
            yield Skipped("needs review")
        else:
            # Every message has a class, which matters only where the classes disagree.
            is_particular = (
                message.is_numerus or message.disambiguation or len(wordings[message.source]) > 1
            )
            for form, text in enumerate(message.texts):
                context = message.memory_context(form) if is_particular else None
                longest = text.partition(VARIANT_SEPARATOR)[0]
                name, line = message.node.get("id") or None, file.tree.line(message.node)
                yield Pair(message.source, longest, context or None, name, line=line)
