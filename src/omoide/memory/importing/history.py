"""The history of each source's translations, where the entries and origins no longer show it.

The table `history` has a row for a pair that was removed, that its file has dropped or has beside
others, or whose time is not its stated date. It holds digests, and no text. `file_dates` has the
date that each file stated at its last import. Only imports need these tables.
"""

import sqlite3
from collections.abc import Iterable
from dataclasses import replace

from omoide.memory import database, sources
from omoide.memory.importing.precedence import Claim, OriginPair

_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS memory.history (
        source BLOB NOT NULL, context INTEGER NOT NULL, target INTEGER NOT NULL,
        file INTEGER NOT NULL, time INTEGER NOT NULL, date INTEGER,
        is_held INTEGER NOT NULL, is_last INTEGER NOT NULL, is_removed INTEGER NOT NULL,
        PRIMARY KEY (source, context, target, file)) WITHOUT ROWID""",
    "CREATE TABLE IF NOT EXISTS memory.file_dates (file INTEGER PRIMARY KEY, date INTEGER)",
)
_FORGOTTEN = 0  # stands for a file that the memory no longer lists
_LISTED = "(SELECT value FROM json_each(?1))"


def prepare(connection: sqlite3.Connection) -> None:
    for statement in _SCHEMA:
        connection.execute(statement)


def clear(connection: sqlite3.Connection) -> None:
    prepare(connection)
    connection.execute("DELETE FROM history")
    connection.execute("DELETE FROM file_dates")


def read(connection: sqlite3.Connection, source: bytes) -> list[Claim]:
    """All the claims about the source with this digest."""
    stored = _stored(connection, database.AMONG_IDS, sources.ids(connection, source))
    records = {(each.context, each.target, each.file): each for each in stored}
    rows = connection.execute(
        "SELECT context, target, file, time, date, is_held, is_last FROM history WHERE source = ?",
        [source],
    )
    for row in rows:
        noted, live = Claim(*row), records.get(row[:3])
        records[row[:3]] = replace(noted, time=live.time, text=live.text) if live else noted
    return [*records.values()]


def write(connection: sqlite3.Connection, source: bytes, records: Iterable[Claim]) -> None:
    connection.executemany(
        "INSERT OR REPLACE INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (source, r.context, r.target, r.file, r.time, r.date, r.is_held, r.is_last, not r.text)
            for r in records
        ),
    )


def note_removal(connection: sqlite3.Connection, selection: str, *parameters: object) -> None:
    """Record the pairs whose ids a query selects, before they are deleted."""
    prepare(connection)
    connection.executemany(
        """INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, true, false, true)
        ON CONFLICT DO UPDATE SET time = excluded.time, is_removed = true""",
        (
            (sources.digest(r.text.source), r.context, r.target, r.file, r.time, r.date)
            for r in _stored(connection, f"entries.id IN ({selection})", *parameters)
            if r.text and r.text.target
        ),
    )


def forget_files(connection: sqlite3.Connection, files: str, doomed: str) -> None:
    """Drop the history of files that are about to go, except for their corrected pairs.

    `files` is a JSON array of ids, and `doomed` a query for the entries that go with them.
    """
    outdated = f"""WITH
        going AS MATERIALIZED (
            SELECT id, substr(identity, 1, 8) AS digest, context, name,
                (SELECT max(time) FROM origins WHERE entry = id) AS time
            FROM entries WHERE id IN ({doomed}) AND target != ''),
        staying AS MATERIALIZED (
            SELECT digest, context, max(time) AS time, max(iif(path = '', time, NULL)) AS typed
            FROM (SELECT DISTINCT digest FROM going)
            CROSS JOIN entries ON {sources.begins_with("identity", "digest")}
            CROSS JOIN origins ON entry = entries.id CROSS JOIN files ON files.id = file
            WHERE file NOT IN {_LISTED} GROUP BY digest, context)
        SELECT id FROM going JOIN staying
            ON staying.digest = going.digest AND staying.context IS going.context
            WHERE staying.time > going.time
        UNION SELECT id FROM going JOIN staying ON staying.digest = going.digest
            WHERE staying.context IS NULL AND going.context = name AND typed > going.time"""
    note_removal(connection, outdated, files)
    connection.execute(
        f"UPDATE OR REPLACE history SET file = {_FORGOTTEN} WHERE is_removed AND file IN {_LISTED}",
        [files],
    )
    for table in "history", "file_dates":
        connection.execute(f"DELETE FROM {table} WHERE file IN {_LISTED}", [files])


def _stored(connection: sqlite3.Connection, condition: str, *parameters: object) -> list[Claim]:
    """A claim for each origin of some entries, oldest first."""
    rows = connection.execute(
        f"""SELECT entries.id, source, target, context, name, path, line, file, time
        FROM entries CROSS JOIN origins ON entry = entries.id CROSS JOIN files ON files.id = file
        WHERE {condition} ORDER BY time""",
        parameters,
    )
    records = []
    for id, source, target, context, name, path, line, file, time in rows:
        text = OriginPair(id, source, target, context, name, database.origin(path, line))
        records.append(Claim(*text.digests, file, time, time, text=text))
    return records
