"""Adding pairs, all or nothing.

Pairs first gather in a scratch database. The memory is locked, or made, only once every file
has been read to its end.
"""

import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from omoide.core.entries import Languages, Pair, Sides, Skipped
from omoide.core.errors import InputError, LanguageError
from omoide.core.progress import Advance, Progress, silent
from omoide.formats.pairs import declared_languages, read_pairs
from omoide.formats.parallel import read_parallel
from omoide.memory import database
from omoide.text.languages import base, compatible, normalise

NO_FILE = ""  # the origin of pairs that were added directly


@dataclass(frozen=True)
class ImportReport:
    added: int
    skipped: dict[str, int]  # by reason
    created: bool  # whether this import made the memory
    revived: int  # duplicates that now outdate a translation which had replaced them


def origin_name(path: Path) -> str:
    return os.fsencode(path.resolve()).decode(errors="replace")


def stored_languages(connection: sqlite3.Connection) -> Sides:
    properties = database.read_properties(connection)
    return properties.get("source_language"), properties.get("target_language")


def agree(known: Sides, given: Sides, memory: object) -> Sides:
    """The memory's languages, with its gaps filled from those given, which must not conflict."""
    given_source, given_target = (code and normalise(code) for code in given)
    source, target = known[0] or given_source, known[1] or given_target
    if (source and given_source and base(source) != base(given_source)) or (
        target and given_target and not compatible(target, given_target)
    ):
        raise LanguageError(
            f"The memory {memory} is for {source or '?'}→{target or '?'}, not "
            f"{given_source or source}→{given_target or target}; "
            "use its own languages, or a separate memory."
        )
    return source or None, target or None


def import_pair(folder: Path, pair: Pair, given: Sides) -> ImportReport:
    if not all(isinstance(side, str) and side.strip() for side in (pair.source, pair.target)):
        raise InputError("A pair needs text on both sides; give a source and a target.")
    try:
        f"{pair.source}{pair.target}{pair.context}{pair.name}".encode()
    except UnicodeEncodeError:
        raise InputError("The pair is not valid Unicode; pass it as UTF-8.") from None
    known, created = _current(folder)
    languages = _with_default_source(agree(known, given, folder))
    return _import(folder, [(NO_FILE, [pair])], languages, created, silent)


def import_parallel(
    folder: Path, source: Path, target: Path, given: Sides, progress: Progress = silent
) -> ImportReport:
    """Add the pairs that two files make together. Their origin is the target's file."""
    known, created = _current(folder)
    languages = _with_default_source(agree(known, given, folder))
    files = [(origin_name(target), read_parallel(source, target))]
    return _import(folder, files, languages, created, progress)


def import_files(
    folder: Path,
    paths: Sequence[Path],
    given: Sides,
    progress: Progress = silent,
    replace_as_of: str | None = None,
) -> ImportReport:
    """Add files and folders. With `replace_as_of`, a stamp, their pairs become the only entries."""
    known, created = _current(folder)
    source, target = agree((None, None) if replace_as_of else known, given, folder)
    skipped: Counter[str] = Counter()
    chosen: list[Path] = []
    for path in paths:
        found = _files(path, (source, target), skipped)
        chosen += found
        # The last file of a folder is in the most usual variant of its language.
        its_source, its_target = (
            next((sides[side] for sides in reversed(found.values()) if sides[side]), None)
            for side in (0, 1)
        )
        conflicts = target and its_target and not compatible(target, its_target)
        if conflicts and not given[1] and base(target or "") == base(its_target or ""):
            raise LanguageError(
                f"{path} is in {its_target}, but the memory is in {target}; "
                f"pass --to {target} to add it all the same, or use a separate memory."
            )
        if known[1] and target and not (its_target or given[1] or replace_as_of):
            _refuse_foreign_path(path, Languages(source or "en", target))
        source, target = source or its_source, target or its_target
    source, target = _with_default_source((source, target))
    wanted = Languages(source, target) if source and target else None
    files = [(origin_name(path), read_pairs(path, wanted)) for path in chosen]
    return _import(folder, files, (source, target), created, progress, replace_as_of, skipped)


def _files(path: Path, wanted: Sides, skipped: Counter[str]) -> dict[Path, Sides]:
    """The files that a path stands for, with the languages that each declares."""
    if not path.is_dir():
        return {path: declared_languages(path, *wanted)}
    from omoide.formats.folders import choose_files  # It loads the names of all languages.

    return choose_files(path, wanted, skipped)


def _refuse_foreign_path(path: Path, languages: Languages) -> None:
    from omoide.formats.folders import language_in_path

    parts = [part for part in path.parts if part != "LC_MESSAGES"]
    nearest = Path(parts[-1], "x.x") if path.is_dir() and parts else Path(*parts[-2:])
    hinted = language_in_path(nearest, languages) if nearest.suffix else None
    if hinted and base(hinted) != base(languages.target):
        raise LanguageError(
            f"{path} states no language, and its path suggests {hinted}, but the memory is in "
            f"{languages.target}; pass --to {languages.target} to add it all the same."
        )


def _with_default_source(languages: Sides) -> Sides:
    """Catalogs seldom name their source language, which by convention is English."""
    source, target = languages
    return source or (target and "en"), target


def _current(folder: Path) -> tuple[Sides, bool]:
    try:
        with database.opened(folder) as connection:
            return stored_languages(connection), False
    except database.NoMemoryError:
        return (None, None), True


def _import(
    folder: Path,
    files: Sequence[tuple[str, Iterable[Pair | Skipped]]],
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
                text = unit.source, unit.target, unit.context or None
                dated = unit.time and round(unit.time.timestamp() * 1e6)
                yield database.identity(*text), *text, unit.name, number, unit.line, dated

    with database.connect(folder) as connection:
        connection.execute(
            "CREATE TABLE staged (identity, source, target, context, name, file, line, time)"
        )
        with progress("Reading pairs", None) as advance, connection:
            connection.execute("BEGIN")
            total = connection.executemany(
                "INSERT INTO staged VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows(advance)
            ).rowcount
        with database.transaction(connection, folder, write=True, create=True):
            if replace_as_of:
                _clear(connection, replace_as_of)
            source, target = agree(stored_languages(connection), languages, folder)
            _set(connection, source_language=source, target_language=target)
            added, revived = _merge(connection, [name for name, _ in files], total)
    skipped["duplicate"] += total - added
    return ImportReport(added, dict(+skipped), created, revived)


def _set(connection: sqlite3.Connection, **properties: object) -> None:
    connection.executemany("INSERT OR REPLACE INTO properties VALUES (?, ?)", properties.items())


def _clear(connection: sqlite3.Connection, stamp: str) -> None:
    for table in ("entries", "origins", "removals", "sqlite_sequence"):
        connection.execute(f"DELETE FROM {table}")
    connection.execute("DELETE FROM changes WHERE id < (SELECT max(id) FROM changes)")
    _set(connection, stamp=stamp, source_language=None, target_language=None)


def _merge(connection: sqlite3.Connection, files: list[str], total: int) -> tuple[int, int]:
    connection.execute("PRAGMA memory.cache_size = -65536")
    outdated = _outdated(connection)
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
    return added, len(outdated - _outdated(connection)) if outdated else 0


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
