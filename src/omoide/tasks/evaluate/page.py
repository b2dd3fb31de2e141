"""An evaluation as a self-contained HTML page."""

import os
import tempfile
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path

from omoide.core.errors import InputError
from omoide.tasks.evaluate import significance, summary
from omoide.tasks.evaluate.examples import choose_examples
from omoide.tasks.evaluate.study import Study
from omoide.tasks.report.differences import marked
from omoide.tasks.report.templating import filled, write_page


def check_destination(
    path: Path, memories: Sequence[Path], test: Path | None = None, glossary: Path | None = None
) -> None:
    """Refuse, before any work, a path that cannot be written or that would cost an input."""
    final = Path(os.path.realpath(path))
    inputs = [("test file", test), ("glossary", glossary), *(("memory", m) for m in memories)]
    for role, given in inputs:
        if given and final.is_relative_to(taken := os.path.realpath(given.expanduser())):
            place = "is" if final == Path(taken) else "is inside"
            raise InputError(f"{path} {place} the {role}; write the report elsewhere.")
    if final.is_dir():
        raise InputError(f"{path} is a folder; name a file for the report.")
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report {path} is a web page; end its name in .html.")
    if not final.parent.is_dir():
        raise InputError(f"The folder of {path} does not exist; create it first.")
    if not _can_replace(final):
        raise InputError(
            f"{path} cannot be written; check its permissions, or choose another place."
        )


def _can_replace(path: Path) -> bool:
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError:
        return False
    return not path.exists() or os.access(path, os.W_OK)


def write_report(path: Path, study: Study) -> None:
    write_page(path, render(study))


def render(study: Study) -> str:
    functions: dict[str, Callable[..., object]] = {
        "label": summary.label,
        "meaning": summary.meaning,
        "count": "{:,}".format,
        "score": "{:.1f}".format,
        "marked": marked,
    }
    return filled(
        "page.html",
        functions,
        study=study,
        bands=list(zip(*(each.bands for each in study.evaluations), strict=True)),
        headline=summary.headline(study),
        findings=summary.findings(study),
        verdicts=summary.VERDICTS,
        examples=choose_examples(study),
        level=significance.LEVEL,
        fewest=significance.FEWEST_SENTENCES,
        today=date.today(),
    )
