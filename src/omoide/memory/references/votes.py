"""The table of what each project has for each label, and the count of their votes."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from omoide.core.entries import Pair
from omoide.memory import database, sources
from omoide.text.labels import label_of, wording_of

_SCHEMA = """CREATE TABLE memory.votes (id INTEGER PRIMARY KEY,
    label, wording, project, distance, source, target, context, file, line)"""
_SELECT = """SELECT votes.id, label, wording, project, distance, source, target, context, path, line
    FROM votes CROSS JOIN files ON files.id = file WHERE {} ORDER BY label, votes.id"""


class Vote(NamedTuple):
    """One pair of one catalog."""

    id: int  # also that of its entry, if it wins
    label: bytes  # digests, by which the spellings of a source and of a target count together
    wording: bytes
    project: str
    distance: int  # of its catalog's variant of the language from the wanted one
    source: str
    target: str
    context: str | None
    file: str
    line: int | None


def tally(votes: Iterable[Vote]) -> list[list[Vote]]:
    """Group one label's votes by wording. The wording that most projects use comes first.

    A tie goes to the wording that has no context, since a context marks a special sense.
    """
    votes = list(votes)
    nearest = min((vote.distance for vote in votes), default=0)
    groups = defaultdict(list)
    for vote in votes:
        if vote.distance == nearest:
            groups[vote.wording].append(vote)

    def strength(group: list[Vote]) -> tuple[int, int, int]:
        return projects(group), projects(v for v in group if v.context is None), len(group)

    return sorted(groups.values(), key=strength, reverse=True)


def projects(votes: Iterable[Vote]) -> int:
    return len({vote.project for vote in votes})


def votes_for(connection: sqlite3.Connection, text: str) -> list[Vote]:
    return [*_select(connection, "label = ?", database.source_digest(label_of(text)))]


def clear(connection: sqlite3.Connection) -> None:
    connection.execute("DROP TABLE IF EXISTS memory.votes")
    connection.execute("DELETE FROM files")
    connection.execute(_SCHEMA)
    connection.execute("CREATE INDEX memory.votes_by_label ON votes (label)")


def add(
    connection: sqlite3.Connection, file: str, project: str, distance: int, pairs: Iterable[Pair]
) -> None:
    """Add the votes of one catalog, or none if reading it fails."""

    def row(pair: Pair) -> tuple[object, ...]:
        folded = label_of(pair.source), wording_of(pair.source, pair.target)
        text = pair.source, pair.target, pair.context
        return *map(database.source_digest, folded), project, distance, *text, id, pair.line

    connection.execute("SAVEPOINT catalog")
    try:
        id = connection.execute("INSERT INTO files (path) VALUES (?)", [file]).lastrowid
        connection.executemany(f"INSERT INTO votes VALUES (NULL{', ?' * 9})", map(row, pairs))
    except Exception:
        connection.execute("ROLLBACK TO catalog")
        raise
    connection.execute("RELEASE catalog")


def elect(connection: sqlite3.Connection) -> None:
    """Make an entry of each label's winner."""
    labels = groupby(_select(connection, "true"), key=lambda vote: vote.label)
    winners = (min(tally(votes)[0], key=lambda vote: len(vote.source)) for _, votes in labels)
    connection.executemany(
        "INSERT INTO entries (id, identity, source, target) VALUES (?, ?, ?, ?)",
        ((v.id, database.identity(v.source, v.target, None), v.source, v.target) for v in winners),
    )
    connection.execute(
        "INSERT INTO origins SELECT id, file, line, 0 FROM entries CROSS JOIN votes USING (id)"
    )
    sources.list_spacings(connection)


def _select(connection: sqlite3.Connection, condition: str, *parameters: object) -> Iterator[Vote]:
    return map(Vote._make, connection.execute(_SELECT.format(condition), parameters))
