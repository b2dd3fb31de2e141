"""Finding the entries of one source, whatever kinds of space it is written with.

An entry's identity begins with the digest of its source as it was typed. The few sources whose
canonical form differs, such as those with a no-break space, are also listed in the table
`spacings`, under the digest of that form.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence

from omoide.memory import database
from omoide.text.segmentation.words import ODD_SPACING, canonical

_SCHEMA = """CREATE TABLE IF NOT EXISTS memory.spacings (
    source BLOB NOT NULL, entry INTEGER NOT NULL, PRIMARY KEY (source, entry)) WITHOUT ROWID"""
_LISTED_THROUGH = "spacings_through"  # the property that holds the last id which was examined


def digest(source: str) -> bytes:
    """A hash that is equal for sources that match each other exactly."""
    return database.source_digest(canonical(source))


def begins_with(identity: str, digest: str) -> str:
    """An SQL condition that an identity begins with a digest, in a form that uses the index."""
    return f"{identity} BETWEEN {digest} AND CAST({digest} || x'{'ff' * 16}' AS BLOB)"


def ids(connection: sqlite3.Connection, digest: bytes, more: Sequence[int] = ()) -> str:
    """The ids of a source's entries, as a JSON array. `more` come from `unlisted`."""
    query = f"SELECT id FROM entries WHERE {begins_with('identity', '?1')}"
    if _listed_through(connection):
        query += " UNION SELECT entry FROM spacings WHERE source = ?1"
    return json.dumps([*more, *(id for (id,) in connection.execute(query, [digest]))])


def unlisted(connection: sqlite3.Connection) -> dict[bytes, list[int]]:
    """The ids, by digest, that `spacings` still lacks, as in a memory written by omoide 0.1.0."""
    rows = connection.execute(
        "SELECT id, source FROM entries WHERE id > ? AND source GLOB ?",
        [_listed_through(connection), f"*[{ODD_SPACING}]*"],
    )
    found = defaultdict(list)
    for id, source in rows:
        found[digest(source)].append(id)
    return found


def list_spacings(connection: sqlite3.Connection) -> None:
    """Bring the table up to date with the entries."""
    connection.execute(_SCHEMA)
    rows = ((source, id) for source, its in unlisted(connection).items() for id in its)
    connection.executemany("INSERT OR IGNORE INTO spacings VALUES (?, ?)", rows)
    connection.execute(
        "INSERT OR REPLACE INTO properties SELECT ?, coalesce(max(id), 0) FROM entries",
        [_LISTED_THROUGH],
    )


def clear(connection: sqlite3.Connection) -> None:
    """Empty the table, for a memory that has lost its entries and numbers them from 1 again."""
    connection.execute(_SCHEMA)
    connection.execute("DELETE FROM spacings")
    list_spacings(connection)


def _listed_through(connection: sqlite3.Connection) -> int:
    query = "SELECT value FROM properties WHERE name = ?"
    row = connection.execute(query, [_LISTED_THROUGH]).fetchone()
    return int(row[0]) if row else 0
