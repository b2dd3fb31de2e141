"""Dropping the passages that their files no longer hold."""

import json
import shlex
import sqlite3
from collections.abc import Collection, Iterator
from pathlib import Path

from omoide.core.cache import is_gone
from omoide.memory import database

_MOST_NOTICES = 3
_LISTED = "(SELECT value FROM json_each(?))"


def outdated_files(
    connection: sqlite3.Connection,
    read: Collection[str],
    failed: Collection[str],
    folders: Collection[str],
) -> list[int]:
    """The ids of the known files that were read again, or were deleted from one of the folders."""

    def is_deleted(name: str) -> bool:
        inside = any(map(Path(name).is_relative_to, folders))
        return inside and name not in failed and is_gone(Path(name))

    known = connection.execute("SELECT id, path FROM files WHERE path != ''").fetchall()
    return [id for id, name in known if name in read or is_deleted(name)]


def drop_stale(connection: sqlite3.Connection, files: list[int], before: int) -> int:
    """Forget these files' origins up to a time. Returns how many entries were left with none."""
    if not files:
        return 0
    stale = f"file IN {_LISTED} AND time <= ?"
    parameters = json.dumps(files), before
    removed = database.delete_entries(
        connection, f"SELECT entry FROM origins GROUP BY entry HAVING min({stale})", *parameters
    )
    connection.execute(f"DELETE FROM origins WHERE {stale}", parameters)
    connection.execute("DELETE FROM files WHERE id NOT IN (SELECT file FROM origins)")
    return removed


def moved_origins(
    connection: sqlite3.Connection, read: Collection[str], memory: Path
) -> Iterator[str]:
    """Notices of files and folders that are gone, and seem to have been read under a new path.

    Their passages stay, since a drive that is not mounted looks the same.
    """
    known = dict(connection.execute("SELECT path, id FROM files WHERE path != ''"))
    others = {Path(name): id for name, id in known.items() if name not in read}
    others = {path: id for path, id in others.items() if path.is_absolute()}  # Uploads lie nowhere.
    ours = [id for name, id in known.items() if name in read]
    if not (others and ours):
        return
    shared = f"SELECT entry FROM origins WHERE file IN {_LISTED}"
    query = f"SELECT DISTINCT file FROM origins WHERE entry IN ({shared})"
    sharing = {id for (id,) in connection.execute(query, [json.dumps(ours)])}
    names = {Path(name).name for name in read}
    alike = (path for path, id in others.items() if id in sharing or path.name in names)
    gone = {[path, *filter(is_gone, path.parents)][-1] for path in alike if is_gone(path)}
    uploaded = {Path(name).name for name in read if not Path(name).is_absolute()}
    for twin in sorted(path for path in others if path.name in uploaded)[:_MOST_NOTICES]:
        yield f"The passages of another {twin.name}, added from a folder, stay beside these."
    for top in sorted(gone)[:_MOST_NOTICES]:
        files = json.dumps([id for path, id in others.items() if path.is_relative_to(top)])
        exclusive = f"SELECT entry FROM origins GROUP BY entry HAVING min(file IN {_LISTED})"
        (count,) = connection.execute(f"SELECT count(*) FROM ({exclusive})", [files]).fetchone()
        command = shlex.join(["omoide", "remove", str(memory), "--origin", str(top)])
        effect = (
            f"and removes the {count:,} passage{'s' * (count > 1)} that only it supplied"
            if count
            else "so that later edits replace its passages"
        )
        yield f"{top} no longer exists; if it has moved, `{command}` forgets it, {effect}."
