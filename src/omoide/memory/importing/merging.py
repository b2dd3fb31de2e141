"""Moving staged entries into the memory, each with its origin and its time."""

import json
import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from omoide.core.entries import Conflict, Pair
from omoide.memory import database, sources
from omoide.memory.importing import history, precedence
from omoide.memory.matching import read_source_entries

# `digest` is the source's. `date` is the unit's, `revised` the file's, and `time` is decided here.
STAGED = """CREATE TABLE staged (identity, digest,
    source, target, context, name, file, line, date, revised, is_exported, time)"""

# The sources that need `precedence`. Any other is new, or has just this one entry already.
_CONTESTED = f"""SELECT digest FROM staged GROUP BY digest HAVING min(identity) != max(identity)
    UNION SELECT digest FROM staged WHERE date > ?
        OR revised AND EXISTS (SELECT 1 FROM entries CROSS JOIN origins ON entry = entries.id
            WHERE entries.identity = staged.identity AND origins.time < revised
            AND origins.time % {precedence.SECOND} = 0)
        OR EXISTS (SELECT 1 FROM history WHERE history.source = digest)
        OR EXISTS (SELECT 1 FROM spacings WHERE spacings.source = digest)
        OR EXISTS (SELECT 1 FROM entries WHERE {sources.begins_with("entries.identity", "digest")}
            AND entries.identity != staged.identity)"""
_TIME_OF_PAIR = """coalesce(staged.time, date,
    (SELECT time FROM origins WHERE entry = entries.id AND file = staged_files.id),
    (SELECT time FROM origins WHERE entry = entries.id), revised, ?1 + staged.rowid)"""
_NOW = "?1 + staged.rowid"
_UNSTORED = 1 << 62  # An entry that is yet to be stored comes after all ids.


@dataclass
class MergeResult:
    added: int = 0
    withheld: int = 0  # pairs left out, since they would undo a correction
    revived: int = 0
    conflicts: list[Conflict] = field(default_factory=list)


def merge_as_newest(connection: sqlite3.Connection, files: Sequence[str], now: int) -> MergeResult:
    """Merge passages, or a pair that a person typed, as the newest entries."""
    _list_files(connection, files)
    return MergeResult(_insert(connection, _NOW, now))


def merge_correction(connection: sqlite3.Connection, file: str, now: int) -> MergeResult:
    """As `merge_as_newest`, and report the contexts that keep another translation."""
    pair = Pair(*connection.execute("SELECT source, target, context FROM staged").fetchone())
    sources.list_spacings(connection)
    before = read_source_entries(connection, pair.source, "").newest.get(pair.context)
    merged = merge_as_newest(connection, [file], now)
    after = read_source_entries(connection, pair.source, "")
    own = after.newest[pair.context]
    merged.revived = int(not merged.added and before is not None and before.id != own.id)
    for context in () if pair.context else after.newest:
        used = after.best(pair.source, context)
        if used and used.target.strip() != own.target.strip():
            sides = used.target, str(used.origin), own.target, str(own.origin)
            merged.conflicts.append(Conflict(pair.source, context, *sides))
    return merged


def merge_pairs(
    connection: sqlite3.Connection, files: Sequence[str], variants: Collection[str], now: int
) -> MergeResult:
    """Merge the pairs of files. `variants` are the files in a regional variant of the language."""
    history.prepare(connection)
    sources.list_spacings(connection)
    _list_files(connection, files)
    connection.execute("CREATE INDEX staged_by_digest ON staged (digest, identity)")
    earlier_dates = _settle_file_dates(connection, variants, now)
    merged, times = MergeResult(), dict[int, int | None]()
    for (digest,) in connection.execute(_CONTESTED, [now]).fetchall():
        records, rows = history.read(connection, digest), _rows(connection, digest)
        outcome = precedence.decide(records, rows, now, earlier_dates)
        history.write(connection, digest, outcome.records)
        times |= outcome.times
        merged.conflicts += outcome.conflicts
        merged.revived += outcome.revived
        merged.withheld -= outcome.repeated
    connection.executemany("UPDATE staged SET time = ?2 WHERE rowid = ?1", times.items())
    withheld = [(row,) for row, time in times.items() if time is None]
    connection.executemany("DELETE FROM staged WHERE rowid = ?", withheld)
    merged.added = _insert(connection, _TIME_OF_PAIR, now)
    merged.withheld += len(withheld)
    merged.conflicts.sort(key=lambda each: (each.source, each.context or ""))
    return merged


def _list_files(connection: sqlite3.Connection, files: Sequence[str]) -> None:
    connection.execute("CREATE TABLE staged_files (number INTEGER PRIMARY KEY, path, id)")
    connection.executemany("INSERT INTO staged_files VALUES (?, ?, NULL)", enumerate(files))
    connection.execute("INSERT OR IGNORE INTO files (path) SELECT path FROM staged_files")
    connection.execute(
        "UPDATE staged_files SET id = (SELECT id FROM files WHERE files.path = staged_files.path)"
    )


def _settle_file_dates(
    connection: sqlite3.Connection, variants: Collection[str], now: int
) -> dict[int, int]:
    """Keep in `revised` only the informative dates. Returns the files' dates at the last import."""
    stated = connection.execute(
        """SELECT number, id, path IN (SELECT value FROM json_each(?)), revised, date
        FROM staged_files LEFT JOIN file_dates ON file_dates.file = id
        LEFT JOIN (SELECT file, max(revised) AS revised FROM staged WHERE revised GROUP BY file) own
            ON own.file = number""",
        [json.dumps([*variants])],
    ).fetchall()
    usual = min(
        (date for _, _, is_variant, date, _ in stated if date and not is_variant), default=0
    )
    connection.execute("CREATE TABLE settled (number INTEGER PRIMARY KEY, revised)")
    for number, id, is_variant, date, earlier in stated:
        if date != earlier:
            connection.execute("INSERT OR REPLACE INTO file_dates VALUES (?, ?)", [id, date])
        # A date that has not moved says nothing of what the file has gained since.
        telling = date if date and date != earlier and date <= now else None
        if is_variant and usual:  # Beside de, de_AT only fills gaps, even if it is newer.
            telling = min(telling or now, usual - 1)
        if telling != date:
            connection.execute("INSERT INTO settled VALUES (?, ?)", [number, telling])
    connection.execute(
        """UPDATE staged SET revised = (SELECT revised FROM settled WHERE number = file)
        WHERE file IN (SELECT number FROM settled) OR revised > ?""",
        [now],
    )
    return {id: earlier for _, id, _, _, earlier in stated if earlier is not None}


def _rows(connection: sqlite3.Connection, digest: bytes) -> list[precedence.StagedPair]:
    rows = connection.execute(
        f"""SELECT staged.rowid, id, path, line, date, revised, is_exported,
            coalesce((SELECT id FROM entries WHERE entries.identity = staged.identity),
                {_UNSTORED} + min(staged.rowid) OVER (PARTITION BY identity)),
            source, target, context, name
        FROM staged CROSS JOIN staged_files ON number = file WHERE digest = ?""",
        [digest],
    )
    return [
        precedence.StagedPair(
            number,
            file,
            precedence.OriginPair._make([*text, database.origin(path, at)]),
            date,
            revised,
            is_exported,
        )
        for number, file, path, at, date, revised, is_exported, *text in rows
    ]


def _insert(connection: sqlite3.Connection, time: str, now: int) -> int:
    """Insert entries and origins, and count the new entries. `time` is an SQL expression."""
    added = connection.execute(
        """INSERT INTO entries (identity, source, target, context, name)
        SELECT identity, source, target, context, name FROM staged
        WHERE rowid IN (SELECT min(rowid) FROM staged GROUP BY identity)
        AND identity NOT IN (SELECT identity FROM entries) ORDER BY rowid"""
    ).rowcount
    connection.execute(
        f"""INSERT INTO origins SELECT entries.id, staged_files.id, line, {time}
        FROM staged CROSS JOIN entries USING (identity)
        CROSS JOIN staged_files ON number = staged.file WHERE true
        ON CONFLICT (entry, file) DO UPDATE
        SET line = excluded.line, time = max(time, excluded.time)""",
        [now],
    )
    sources.list_spacings(connection)
    return added
