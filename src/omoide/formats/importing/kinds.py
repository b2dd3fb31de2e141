"""Telling whether a file holds pairs or passages."""

from pathlib import Path

from omoide.core.entries import Kind
from omoide.formats.io.files import require_file
from omoide.formats.json import jsonl
from omoide.formats.registry import JSON_LINES, format_of


def kind_of(path: Path) -> Kind | None:
    """Judge by the format, or by the fields of JSON Lines. A `.txt` file may be either: None."""
    require_file(path)
    found = format_of(path)
    if found.name == JSON_LINES:
        return jsonl.kind_of(path)
    if bool(found.pairs) == bool(found.passages):
        return None
    return "pairs" if found.pairs else "passages"
