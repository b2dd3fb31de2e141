"""Storing entries, all or nothing.

They first gather in a scratch database. The memory is locked, or made, only once every file
has been read to its end.
"""

import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from omoide.core.entries import Kind, Pair, Passage, Sides, Skipped
from omoide.core.progress import Advance, Progress
from omoide.memory import database
from omoide.memory.properties import agree, require_same_kind, stored_kind, stored_languages

Supply = tuple[str, Iterable[Pair | Passage | Skipped]]  # an origin, and what it holds


@dataclass(frozen=True)
class ImportReport:
    added: int
    skipped: dict[str, int]  # by reason
    created: bool  # whether this import made the memory
    revived: int  # duplicates that now outdate a translation which had replaced them
    kind: Kind


def store(
    folder: Path,
    files: Sequence[Supply],
    kind: Kind,
    languages: Sides,
    created: bool,
    progress: Progress,
    replace_as_of: str | None = None,
    skipped_files: Counter[str] | None = None,
) -> ImportReport:
    skipped = Counter(skipped_files)

    def rows(advance: Advance) -> Iterator[tuple[object, ...]]:
        for number, (_, units) in enumerate(files):
            for unit in units:
                advance(1)
                if isinstance(unit, Skipped):
                    skipped[unit.reason] += 1
                    continue
                if isinstance(unit, Passage):
                    unit = Pair(unit.text, "", unit.title, unit.name, line=unit.line)
                text = unit.source, unit.target, unit.context or None
                dated = unit.time and round(unit.time.timestamp() * 1e6)
                yield database.identity(*text), *text, unit.name, number, unit.line, dated

    with database.connect(folder) as connection:
        connection.execute(
            "CREATE TABLE staged (identity, source, target, context, name, file, line, time)"
        )
        with progress(f"Reading {kind}", None) as advance, connection:
            connection.execute("BEGIN")
            total = connection.executemany(
                "INSERT INTO staged VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows(advance)
            ).rowcount
        with database.transaction(connection, folder, write=True, create=True):
            if replace_as_of:
                _clear(connection, replace_as_of)
            require_same_kind(stored_kind(connection), kind, folder, "these are")
            source, target = agree(stored_languages(connection), languages, folder)
            _set(connection, kind=kind, source_language=source, target_language=target)
            connection.execute("PRAGMA memory.cache_size = -65536")
            outdated = _outdated(connection) if kind == "pairs" else set()
            added = _merge(connection, [name for name, _ in files], total)
            revived = len(outdated - _outdated(connection)) if outdated else 0
    skipped["duplicate"] += total - added
    return ImportReport(added, dict(+skipped), created, revived, kind)


def _set(connection: sqlite3.Connection, **properties: object) -> None:
    connection.executemany("INSERT OR REPLACE INTO properties VALUES (?, ?)", properties.items())


def _clear(connection: sqlite3.Connection, stamp: str) -> None:
    for table in ("entries", "origins", "removals", "sqlite_sequence"):
        connection.execute(f"DELETE FROM {table}")
    connection.execute("DELETE FROM changes WHERE id < (SELECT max(id) FROM changes)")
    _set(connection, stamp=stamp, kind=None, source_language=None, target_language=None)


def _merge(connection: sqlite3.Connection, files: list[str], total: int) -> int:
    added = connection.execute(
        """INSERT INTO entries (identity, source, target, context, name)
        SELECT identity, source, target, context, name FROM staged
        WHERE rowid IN (SELECT min(rowid) FROM staged GROUP BY identity)
        AND identity NOT IN (SELECT identity FROM entries) ORDER BY rowid"""
    ).rowcount
    # Undated pairs get a microsecond each on a clock that never runs back, so the later one wins.
    now = max(time.time_ns() // 1000, int(database.read_properties(connection).get("clock", 0)))
    _set(connection, clock=now + total)
    connection.execute("CREATE TABLE staged_files (number INTEGER PRIMARY KEY, path)")
    connection.executemany("INSERT INTO staged_files VALUES (?, ?)", enumerate(files))
    connection.execute("INSERT OR IGNORE INTO files (path) SELECT path FROM staged_files")
    connection.execute(
        """INSERT INTO origins
        SELECT entries.id, files.id, line, min(coalesce(time, ?1 + staged.rowid), ?1 + staged.rowid)
        FROM staged CROSS JOIN entries USING (identity)
        CROSS JOIN staged_files ON number = staged.file CROSS JOIN files USING (path) WHERE true
        ON CONFLICT (entry, file) DO UPDATE SET line = excluded.line, time = excluded.time
        WHERE excluded.time >= time""",
        [now],
    )
    return added


def _outdated(connection: sqlite3.Connection) -> set[int]:
    """The staged pairs that the memory holds beside a newer translation of their source."""
    rows = connection.execute(
        """SELECT own.id FROM staged CROSS JOIN entries own USING (identity)
        WHERE EXISTS (SELECT 1 FROM entries rival CROSS JOIN origins ON entry = rival.id
            WHERE rival.identity BETWEEN substr(own.identity, 1, 8)
                AND CAST(substr(own.identity, 1, 8) || ? AS BLOB)
            AND rival.id != own.id AND rival.context IS own.context
            AND origins.time > (SELECT max(time) FROM origins WHERE entry = own.id))""",
        [b"\xff" * 16],
    )
    return {entry for (entry,) in rows}
