"""The texts to work on, from a file or from standard input."""

import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from omoide.core.errors import InputError
from omoide.core.results import Request
from omoide.formats import jsonl
from omoide.formats.files import CHUNK_BYTES, extension, read_chunks, require_file
from omoide.formats.lines import decode, split_lines
from omoide.formats.pairs import READERS

# Translating these line by line would translate their syntax too.
_STRUCTURED = {
    *READERS,
    *(".xlf", ".xliff", ".sdlxliff", ".mxliff", ".mqxliff", ".tbx", ".mo", ".ts", ".resx"),
    *(".json", ".arb", ".yaml", ".yml", ".toml", ".ini", ".properties", ".strings", ".ftl"),
    *(".xml", ".html", ".htm", ".xhtml", ".srt", ".vtt", ".csv", ".tsv", ".xls", ".xlsx", ".ods"),
    *(".doc", ".docx", ".odt", ".rtf", ".ppt", ".pptx", ".pdf", ".epub", ".zip", ".tar"),
}


def holds_json(output: Path) -> bool:
    """Whether results go to a file as JSON Lines, or else as lines of text."""
    kind = extension(output)
    if kind in _STRUCTURED and READERS.get(kind) != jsonl.__name__:
        raise InputError(f"-o does not write {kind} files; end the name in .txt or .jsonl.")
    return kind in _STRUCTURED


def read_inputs(path: Path) -> Iterator[Request]:
    """Each line of a text file, or the `source`, `question` or `text` of each JSON line."""
    kind = extension(path)
    if READERS.get(kind) == jsonl.__name__:
        records = jsonl.read_records(path)
        fields = "source", "question", "text"
        return (Request(each.required(*fields), each.optional("context")) for each in records)
    if kind in _STRUCTURED:
        require_file(path)
        raise InputError(
            f"{path} is a {kind} file, which -i does not take; give it a .txt file with a text on "
            'each line, or a .jsonl file with the field "source", "question" or "text".'
        )
    return map(Request, split_lines(decode(read_chunks(path), str(path)), str(path)))


def read_lines(stream: BinaryIO, name: str) -> Iterator[str]:
    """Each line of a stream, as soon as it has arrived."""
    # A buffered stream's `read` would wait for a whole chunk.
    read = stream.read1 if isinstance(stream, io.BufferedIOBase) else stream.read
    return split_lines(decode(iter(partial(read, CHUNK_BYTES), b""), name), name)
