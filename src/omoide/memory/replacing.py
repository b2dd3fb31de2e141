"""Dropping the passages that their files no longer hold."""

import json
import sqlite3
from collections.abc import Collection
from pathlib import Path

from omoide.memory import database


def outdated_files(
    connection: sqlite3.Connection,
    read: Collection[str],
    failed: Collection[str],
    folders: Collection[str],
) -> list[int]:
    """The ids of the known files that were read again, or were deleted from one of the folders."""

    def is_deleted(name: str) -> bool:
        if name in failed or not any(map(Path(name).is_relative_to, folders)):
            return False
        try:
            Path(name).stat()
        except OSError as error:  # One that is merely out of reach keeps its passages.
            return isinstance(error, FileNotFoundError | NotADirectoryError)
        return False

    known = connection.execute("SELECT id, path FROM files WHERE path != ''").fetchall()
    return [id for id, name in known if name in read or is_deleted(name)]


def drop_stale(connection: sqlite3.Connection, files: list[int], before: int) -> int:
    """Forget these files' origins up to a time. Returns how many entries were left with none."""
    if not files:
        return 0
    stale = "file IN (SELECT value FROM json_each(?)) AND time <= ?"
    parameters = json.dumps(files), before
    removed = database.delete_entries(
        connection, f"SELECT entry FROM origins GROUP BY entry HAVING min({stale})", *parameters
    )
    connection.execute(f"DELETE FROM origins WHERE {stale}", parameters)
    connection.execute("DELETE FROM files WHERE id NOT IN (SELECT file FROM origins)")
    return removed
