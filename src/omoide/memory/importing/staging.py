"""Storing entries, all or nothing.

They first gather in a scratch database. The memory is locked, or made, only once every file
has been read to its end.
"""

import json
import logging
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from omoide.core.entries import Conflict, Kind, Pair, Passage, Sides, Skipped
from omoide.core.errors import InputError
from omoide.core.progress import Advance, Progress, silent
from omoide.formats.io.files import EmptyFileError
from omoide.memory import database, sources
from omoide.memory.derived.erasing import erase_removed
from omoide.memory.importing import history, merging, replacing
from omoide.memory.properties import agree, require_same_kind, stored_kind, stored_languages

NO_FILE = ""  # the origin of entries that were added directly

FileUnits = tuple[str, Iterable[Pair | Passage | Skipped]]  # an origin, and what it holds
ReadBack = Callable[[sqlite3.Connection], None]  # called before another process can change anything

_SUPERSEDED = """SELECT id FROM entries WHERE id IN (SELECT value FROM json_each(?))
    AND identity NOT IN (SELECT identity FROM staged)"""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ImportReport:
    """What an import did."""

    added: int
    skipped: dict[str, int]  # by reason
    created: bool  # whether this import made the memory
    revived: int  # known pairs that a later decision has put in use again
    kind: Kind
    removed: int = 0  # passages that their files no longer hold
    failed: dict[str, str] = field(default_factory=dict)  # a folder's unreadable files, and why
    conflicts: list[Conflict] = field(default_factory=list)


@dataclass(frozen=True)
class Folders:
    """The folders in an import, and their files, all named as origins are."""

    paths: Collection[str] = ()
    found: Collection[str] = ()  # the files that only they brought in, which may fail
    failed: dict[str, str] = field(default_factory=dict)  # those that already have
    variants: Collection[str] = ()  # files of pairs in a less usual variant of the language


@dataclass(frozen=True)
class Batch:
    """What one import stores."""

    files: Sequence[FileUnits]
    kind: Kind
    languages: Sides = None, None
    folders: Folders = field(default_factory=Folders)
    skipped_files: Counter[str] = field(default_factory=Counter)  # by reason
    replace_as_of: str | None = None  # a file's stamp; with it, all earlier entries go
    in_place_of: Collection[int] = ()  # the ids of entries that go, unless the batch has them


def store(
    folder: Path,
    batch: Batch,
    created: bool,
    progress: Progress = silent,
    read_back: ReadBack | None = None,
) -> ImportReport:
    """Stage a batch's units, and merge them into the memory in one transaction."""
    files, kind, folders = batch.files, batch.kind, batch.folders
    skipped, failed = Counter(batch.skipped_files), dict(folders.failed)
    with database.connect(folder) as connection:
        connection.execute(merging.STAGED)
        with progress(f"Reading {kind}", None) as advance, connection:
            connection.execute("BEGIN")
            total = _stage(connection, files, folders.found, skipped, failed, advance)
        for cause in failed.values():
            logger.warning(cause)
        skipped["unreadable file"] += len(failed)
        if folders.paths and skipped["empty file"] == sum(name not in failed for name, _ in files):
            found = ", ".join(f"{reason}: {count:,}" for reason, count in (+skipped).items())
            raise InputError(
                f"{' and '.join(folders.paths)} hold{'s' * (len(folders.paths) == 1)} no file to "
                f"import ({found}); check the path and its files."
            )
        with database.transaction(connection, folder, write=True, create=True):
            deleted = _clear(connection, batch.replace_as_of) if batch.replace_as_of else 0
            require_same_kind(stored_kind(connection), kind, folder, "these are")
            source, target = agree(stored_languages(connection), batch.languages, folder)
            _set(connection, kind=kind, source_language=source, target_language=target)
            connection.execute("PRAGMA memory.cache_size = -65536")
            names = [name for name, _ in files]
            read = set(names).difference(failed)
            replaced = []
            if kind == "passages":
                replaced = replacing.outdated_files(connection, read, failed, folders.paths)
            now = _reserve_times(connection, total)
            if kind == "pairs" and names != [NO_FILE]:
                merged = merging.merge_pairs(connection, names, folders.variants, now)
            elif kind == "pairs" and not read_back:  # Its report reads all the source's entries.
                merged = merging.merge_correction(connection, NO_FILE, now)
            else:
                merged = merging.merge_as_newest(connection, names, now)
            if batch.in_place_of:
                superseded = _SUPERSEDED, json.dumps([*batch.in_place_of])
                history.note_removal(connection, *superseded)
                deleted += database.delete_entries(connection, *superseded)
            # Passages are undated, so each that is still there now has a later time.
            removed = replacing.drop_stale(connection, replaced, now)
            if kind == "passages" and any(read):
                for notice in replacing.moved_origins(connection, read, folder):
                    logger.warning(notice)
            if read_back:
                read_back(connection)
    if deleted or removed:
        erase_removed(folder)
    skipped["corrected pair"] += merged.withheld
    skipped["duplicate"] += total - merged.added - merged.withheld
    return ImportReport(
        merged.added,
        dict(+skipped),
        created,
        merged.revived,
        kind,
        removed,
        failed,
        merged.conflicts,
    )


def _stage(
    connection: sqlite3.Connection,
    files: Sequence[FileUnits],
    may_fail: Collection[str],
    skipped: Counter[str],
    failed: dict[str, str],
    advance: Advance,
) -> int:
    """Fill the table `staged`, and return its number of rows. A file that fails leaves none."""
    total = 0
    for number, (name, units) in enumerate(files):
        its_skipped: Counter[str] = Counter()
        try:
            total += connection.executemany(
                "INSERT INTO staged VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
                _rows(units, number, its_skipped, advance),
            ).rowcount
        except InputError as error:
            if name not in may_fail:
                raise
            connection.execute("DELETE FROM staged WHERE rowid > ?", [total])
            if isinstance(error, EmptyFileError):
                skipped["empty file"] += 1
            else:
                failed[name] = error.message
        else:
            skipped.update(its_skipped)
    return total


def _rows(
    units: Iterable[Pair | Passage | Skipped], file: int, skipped: Counter[str], advance: Advance
) -> Iterator[tuple[object, ...]]:
    for unit in units:
        advance(1)
        if isinstance(unit, Skipped):
            skipped[unit.reason] += 1
            continue
        if isinstance(unit, Passage):
            place = database.place(unit.line, unit.page)
            unit = Pair(unit.text, "", unit.title, unit.name, line=place)
        text = unit.source, unit.target, unit.context or None
        digests = database.identity(*text), sources.digest(unit.source)
        dates = _microseconds(unit.time), _microseconds(unit.revised)
        yield *digests, *text, unit.name, file, unit.line, *dates, unit.is_exported


def _microseconds(date: datetime | None) -> int | None:
    return None if date is None else round(date.timestamp() * 1e6)


def _set(connection: sqlite3.Connection, **properties: object) -> None:
    connection.executemany("INSERT OR REPLACE INTO properties VALUES (?, ?)", properties.items())


def _clear(connection: sqlite3.Connection, stamp: str) -> int:
    """Empty the memory, and return how many entries it had."""
    count = connection.execute("DELETE FROM entries").rowcount
    for table in ("origins", "removals", "sqlite_sequence"):
        connection.execute(f"DELETE FROM {table}")
    history.clear(connection)
    sources.clear(connection)
    connection.execute("DELETE FROM changes WHERE id < (SELECT max(id) FROM changes)")
    _set(connection, stamp=stamp, kind=None, source_language=None, target_language=None)
    return count


def _reserve_times(connection: sqlite3.Connection, count: int) -> int:
    # Undated pairs get a microsecond each on a clock that never runs back, so the later one wins.
    now = max(time.time_ns() // 1000, int(database.read_properties(connection).get("clock", 0)))
    _set(connection, clock=now + count)
    return now
