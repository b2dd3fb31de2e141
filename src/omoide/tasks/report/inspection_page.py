"""An inspection as a page. It loads and runs nothing, and the template escapes every text."""

from pathlib import Path

import jinja2

import omoide
from omoide.core.inspection import Inspection, Projection, Word
from omoide.formats.files import atomic_output
from omoide.tasks.report import findings

UNREAD_SHOWN = 2000  # characters

# HTML has no way to write most control characters, so their pictures stand in.
_CONTROL_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}


def write_inspection(path: Path, inspection: Inspection) -> None:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("inspection.html").render(
        inspection=inspection, say=findings, stretches=_stretches, version=omoide.__version__
    )
    with atomic_output(path) as stream:
        stream.write(page.translate(_CONTROL_PICTURES).encode(errors="replace"))


def _stretches(vector: Projection, was_read: bool) -> list[tuple[str, Word | None]]:
    """The text before or after the encoder's limit, with its words apart. A cut word is before."""
    text = vector.text
    edge = max([vector.read, *(word.end for word in vector.words if word.start < vector.read)])
    at, end = (0, edge) if was_read else (edge, min(len(text), edge + UNREAD_SHOWN))
    found: list[tuple[str, Word | None]] = []
    for word in vector.words:
        if at <= word.start and word.end <= end:
            found += (text[at : word.start], None), (word.word, word)
            at = word.end
    return [*found, (text[at:end] + "…" * (not was_read and end < len(text)), None)]
