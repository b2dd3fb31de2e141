"""Whether a file holds pairs or passages."""

from pathlib import Path

from omoide.core.entries import Kind
from omoide.formats.io.files import require_file
from omoide.formats.json import jsonl
from omoide.formats.registry import JSON_LINES, format_of


def kind_of(path: Path) -> Kind | None:
    """By format or by fields; None where neither tells, as for a `.txt` file."""
    require_file(path)
    found = format_of(path)
    if found.name == JSON_LINES:
        return jsonl.kind_of(path)
    if bool(found.pairs) == bool(found.passages):
        return None
    return "pairs" if found.pairs else "passages"
