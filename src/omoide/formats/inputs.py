"""Reading a command's input texts from a file or from standard input."""

import io
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from omoide.core.entries import Languages, Pair, Sides, Skipped
from omoide.core.errors import InputError
from omoide.formats.io.encoding import decode, display_name
from omoide.formats.io.files import CHUNK_BYTES, extension, read_chunks, require_file
from omoide.formats.io.lines import split_lines
from omoide.formats.io.overrides import STANDARD_INPUT
from omoide.formats.json import jsonl
from omoide.formats.pairs import declared_languages, read_pairs
from omoide.formats.registry import JSON_LINES, MARKUP, TEXT, catalog_format, format_of, has_syntax

_JSON_OBJECT = re.compile(r'\s*+\{\s*+"[^"]*+"\s*+:')


@dataclass(frozen=True, slots=True)
class InputText:
    text: str
    id: str | int | None = None  # as the input gave it
    context: str | None = None

    def labelled(self, result: dict[str, object]) -> dict[str, object]:
        """Put the input's id, if it has one, at the start of its result's JSON."""
        return result if self.id is None else {"id": self.id, **result}


def holds_json(output: Path) -> bool:
    """Tell whether an output file takes its results as JSON Lines, and not as lines of text."""
    if has_syntax(output) and format_of(output).name != JSON_LINES:
        raise InputError(
            f"‹output› does not write {extension(output)} files from this input; "
            "end the name in .txt or .jsonl."
        )
    return has_syntax(output)


def is_filled(path: Path, output: Path | None) -> bool:
    """Tell whether a file is filled as a whole, and not answered line by line."""
    if catalog_format(path) is not TEXT:
        return catalog_format(path) is not None
    # A stream, such as /dev/stdout, gets the lines alone.
    is_stream = output and (output.parent in (Path("/dev"), Path("/dev/fd")) or output.is_fifo())
    return output is not None and not is_stream and catalog_format(output) is TEXT


def read_inputs(path: Path) -> Iterator[InputText]:
    """Yield each line of a text file, or the `source`, `question` or `text` of each JSON line."""
    kind = extension(path)
    if format_of(path).name == JSON_LINES:
        records = jsonl.read_records(path)
        fields = "source", "question", "text"
        return (
            InputText(r.required(*fields), r.identifier(), r.optional("context")) for r in records
        )
    if kind in MARKUP:
        require_file(path)
        raise InputError(
            f"{path} is {MARKUP[kind]}, whose code and markup omoide would translate too; "
            "fill it as Markdown, HTML or PO, or copy its prose to a .txt file."
        )
    if has_syntax(path):
        require_file(path)
        raise InputError(
            f"{path} is a {kind} file, which ‹input› does not take; give it a .txt file with a "
            'text on each line, a .jsonl file with the field "source", "question" or "text", '
            "or, to fill it, a catalog, or an HTML, Markdown or subtitle file."
        )
    return _read_lines(path)


def read_queries(path: Path) -> Iterator[InputText]:
    return _read_fields(path, "query", "question", "text", "source")


def read_texts(path: Path) -> Iterator[InputText]:
    """Yield the texts for a language model to continue or score."""
    return _read_fields(path, "text", "prompt", "source", "question")


def _read_fields(path: Path, *fields: str) -> Iterator[InputText]:
    """Yield each line of a text file, or the first of these fields of each JSON line."""
    kind = extension(path)
    if format_of(path).name == JSON_LINES:
        return (InputText(r.required(*fields), r.identifier()) for r in jsonl.read_records(path))
    if has_syntax(path):
        require_file(path)
        raise InputError(
            f"{path} is a {kind} file, which ‹input› does not take; give it a .txt file with a "
            f'{fields[0]} on each line, or a .jsonl file with the field "{fields[0]}".'
        )
    return _read_lines(path)


def _read_lines(path: Path) -> Iterator[InputText]:
    return map(InputText, _text_lines(read_chunks(path), path))


def read_targets(path: Path, languages: Sides) -> Iterator[Pair]:
    """Yield each pair of a file, or each line as a target. JSON and text keep blank targets."""
    if format_of(path).name == JSON_LINES:
        records = jsonl.read_records(path)
        return (Pair(r.optional("source") or "", r.required("target", "text")) for r in records)
    if not has_syntax(path):
        return (Pair("", each.text) for each in _read_lines(path))
    source, target = (
        a or b for a, b in zip(languages, declared_languages(path, *languages), strict=True)
    )
    units = list(read_pairs(path, Languages(source or "en", target) if target else None))
    if skipped := sum(isinstance(unit, Skipped) for unit in units):
        notice = "%s of the units of %s lack a side or a translation, and get no line."
        logging.getLogger(__name__).warning(notice, f"{skipped:,}", path)
    return (unit for unit in units if isinstance(unit, Pair))


def read_lines(stream: BinaryIO) -> Iterator[str]:
    """Yield each line of standard input as soon as it has arrived."""
    # A buffered stream's `read` would wait for a whole chunk.
    read = stream.read1 if isinstance(stream, io.BufferedIOBase) else stream.read
    return _text_lines(iter(partial(read, CHUNK_BYTES), b""), STANDARD_INPUT)


def _text_lines(chunks: Iterator[bytes], path: Path) -> Iterator[str]:
    name = display_name(path)
    lines = split_lines(decode(chunks, path), name)
    for first in islice(lines, 1):
        if _JSON_OBJECT.match(first):
            notice = "%s is read as plain text; JSON Lines need a file whose name ends in .jsonl."
            logging.getLogger(__name__).warning(notice, name)
        yield first
    yield from lines
