"""Whether a file holds pairs or passages."""

from pathlib import Path

from omoide.core.entries import Kind
from omoide.formats import pairs, passages
from omoide.formats.io.files import extension, require_file
from omoide.formats.json import jsonl


def kind_of(path: Path) -> Kind | None:
    """By format or by fields; None where neither tells, as for a `.txt` file."""
    require_file(path)
    if pairs.READERS.get(extension(path)) == jsonl.__name__:
        return jsonl.kind_of(path)
    if pairs.is_readable(path) == passages.is_readable(path):
        return None
    return "pairs" if pairs.is_readable(path) else "passages"
