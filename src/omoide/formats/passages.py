"""Passages from a file of any format that holds plain text."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from omoide.core.entries import Passage, Skipped
from omoide.core.errors import InputError
from omoide.formats.files import extension, require_file

# Modules go by name, so that only the parser in use is loaded.
READERS = {
    ".docx": "omoide.formats.documents.docx",
    ".htm": "omoide.formats.documents.html",
    ".html": "omoide.formats.documents.html",
    ".jsonl": "omoide.formats.jsonl",
    ".markdown": "omoide.formats.documents.markdown",
    ".md": "omoide.formats.documents.markdown",
    ".ndjson": "omoide.formats.jsonl",
    ".pdf": "omoide.formats.documents.pdf",
    ".txt": "omoide.formats.prose",
    ".xhtml": "omoide.formats.documents.html",
}


class Reader(Protocol):
    """What a format's module offers. It may yield blank texts."""

    def read_passages(self, path: Path) -> Iterator[Passage | Skipped]: ...

    def read_documents(self, path: Path) -> Iterator[str]: ...


def read_passages(path: Path) -> Iterator[Passage | Skipped]:
    """A file's passages in order. A fault may surface after some have been yielded."""
    passages = _reader(path, ", or `omoide add` it with --to if it holds pairs").read_passages(path)
    return (
        each if isinstance(each, Skipped) or each.text.strip() else Skipped("blank")
        for each in passages
    )


def read_documents(path: Path) -> Iterator[str]:
    """A file's texts, uncut: a document is one, and JSON Lines has one in each record."""
    return (text for text in _reader(path).read_documents(path) if text.strip())


def is_readable(path: Path) -> bool:
    """Whether a file's name is that of a format which holds passages."""
    return extension(path) in READERS


def _reader(path: Path, other_remedy: str = "") -> Reader:
    module = READERS.get(extension(path))
    if module is None:
        require_file(path)
        raise InputError(
            f"{path} is not in a format that omoide reads plain text from; "
            f"give it one of the endings {', '.join(READERS)}, gzipped or not{other_remedy}."
        )
    return cast(Reader, import_module(module))
