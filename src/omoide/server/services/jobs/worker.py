"""The program that imports or fills one file for a server, in a process of its own.

It reads its orders from a line of standard input, and writes JSON Lines: changes to the job's
state. Before an import stores anything, it waits for a second line that allows it.
"""

import json
import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

from omoide.core.entries import Conflict, Languages
from omoide.core.errors import OmoideError
from omoide.core.option_names import as_phrase, logged
from omoide.core.progress import Advance
from omoide.formats.io.overrides import override
from omoide.memory.importing.inputs import import_files
from omoide.memory.importing.uploads import Upload, origin_of
from omoide.memory.memory import Memory
from omoide.search.lexical.source_index import source_index

NICENESS = 15
MOST_WARNINGS = 100  # that are listed
MOST_CONFLICTS = 20
_SECONDS = 0.25  # between reports of progress


def import_file(
    file: str,
    memory: str,
    languages: Languages,
    replace: bool,
    encoding: str | None,
    columns: str | None,
) -> None:
    opened, path = Memory.open(memory), Path(file)
    upload = Upload(opened, path)
    name = path.name if replace else upload.earlier_name() or upload.free_name()

    @contextmanager
    def reading(description: str, total: int | None) -> Iterator[Advance]:
        with _progress(description, total) as advance:
            yield advance
        # The memory changes only after this, so a job that was cancelled has changed nothing.
        _tell(ready_to_store=True, stage="Storing")
        if not json.loads(sys.stdin.readline() or "false"):
            sys.exit()
        upload.record_as(name)

    with override([path], encoding=encoding, columns=columns):
        report = import_files(opened.path, [path], languages, reading, origin=origin_of(name))
    for conflict in report.conflicts[:MOST_CONFLICTS]:
        _tell(warning=_disagreement(conflict))
    if (more := len(report.conflicts) - MOST_CONFLICTS) > 0:
        _tell(warning=f"Origins disagree on {more:,} more.")
    counts = {each: getattr(report, each) for each in ("kind", "added", "removed", "skipped")}
    _tell(result=counts | {"file": name})
    if report.kind == "pairs":  # Saved postings spare the server from making them.
        source_index(opened).at()


def _disagreement(conflict: Conflict) -> str:
    used, unused = (PurePath(each).name for each in (conflict.origin, conflict.other_origin))
    return (
        f'Origins disagree on "{conflict.source}": "{conflict.target}" ({used}) is used, '
        f'and "{conflict.other_target}" ({unused}) is not.'
    )


def fill_file(
    file: str, output: str, memories: list[str], languages: Languages, **options: Any
) -> None:
    from omoide.tasks.fill.task import fill

    sides = Languages(*languages)
    report = fill(
        file, output, memories, languages=sides, lock=False, progress=_progress, **options
    )
    warnings = [f"{unit.place}: {each}" for unit in report.warned for each in unit.warnings]
    result = {
        "approved": report.count("approved"),
        "review": report.count("review"),
        "skipped": report.count("skipped"),
        "warnings": warnings[:MOST_WARNINGS],
    }
    _tell(result=result)


@contextmanager
def _progress(description: str, total: int | None) -> Iterator[Advance]:
    done, told = 0, 0.0

    def advance(amount: int) -> None:
        nonlocal done, told
        done += amount
        if time.monotonic() - told > _SECONDS or done == total:
            told = time.monotonic()
            _tell(stage=description, done=done, total=total)

    advance(0)
    yield advance


def _tell(**changes: object) -> None:
    print(json.dumps(changes), flush=True)  # If the server has gone, this ends the process.


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        kind = "warning" if record.levelno >= logging.WARNING else "notice"
        _tell(**{kind: logged(record).spelt(as_phrase)})


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    logging.getLogger("omoide").addHandler(_Notices())
    logging.getLogger("omoide.formats").setLevel(logging.INFO)  # They tell how a file was read.
    _tell(pid=os.getpid())  # On Windows, the server may have started only a launcher.
    orders = json.loads(sys.stdin.readline())
    chore: Any = {"import": import_file, "fill": fill_file}[orders.pop("chore")]
    try:
        chore(**orders)
    except OmoideError as error:
        _tell(error=error.message.spelt(as_phrase))


if __name__ == "__main__":
    main()
