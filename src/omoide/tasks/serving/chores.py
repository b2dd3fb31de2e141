"""The program that imports or fills one file for a server, in a process of its own.

It reads its orders from standard input, and writes JSON Lines: changes to the job's state.
"""

import json
import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from omoide.core.entries import Languages
from omoide.core.errors import OmoideError
from omoide.core.progress import Advance
from omoide.memory.importing import import_files
from omoide.memory.memory import Memory
from omoide.search.postings import PostingsIndex

NICENESS = 15
MOST_WARNINGS = 100  # that are listed
_SECONDS = 0.25  # between reports of progress


def import_file(file: str, memory: str, languages: Languages, origin: str) -> dict[str, object]:
    report = import_files(Path(memory), [Path(file)], languages, _progress, origin=origin)
    if report.kind == "pairs":  # Saved postings spare the server from making them.
        PostingsIndex(Memory.open(memory)).current()
    return {name: asdict(report)[name] for name in ("kind", "added", "removed", "skipped")}


def fill_file(
    file: str, output: str, memories: list[str], languages: Languages, **options: Any
) -> dict[str, object]:
    from omoide.tasks.fill import fill

    sides = Languages(*languages)
    report = fill(file, output, memories, languages=sides, progress=_progress, **options)
    warnings = [f"{unit.place}: {each}" for unit in report.warned for each in unit.warnings]
    return {
        "approved": report.count("approved"),
        "review": report.count("review"),
        "skipped": report.count("skipped"),
        "warnings": warnings[:MOST_WARNINGS],
    }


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
        _tell(notice=record.getMessage())


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    logging.getLogger("omoide").addHandler(_Notices(logging.WARNING))
    orders = json.load(sys.stdin)
    chore: Any = {"import": import_file, "fill": fill_file}[orders.pop("chore")]
    try:
        _tell(result=chore(**orders))
    except OmoideError as error:
        _tell(error=str(error))


if __name__ == "__main__":
    main()
