"""Exact matching: which of the entries with one source is used in a given context."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from omoide.core.entries import Entry
from omoide.memory import database, sources
from omoide.memory.importing.precedence import margins, wording
from omoide.text.segmentation.words import canonical

_MANY = 8  # entries of one source, from which on they are kept between look-ups
_MOST_KEPT = 10_000  # sources


def age(entry: Entry) -> tuple[datetime, int]:
    """A sort key that puts the newest entry last."""
    return entry.time, entry.id


def has_catalog_key(entry: Entry) -> bool:
    """Whether its context is just its catalog key, and so was not chosen to mark a sense."""
    return entry.context is not None and entry.context == entry.name


class SourceEntries:
    """The entries of one source."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        by_age = sorted(entries, key=age)
        self.count = len(by_age)
        self.newest = {entry.context: entry for entry in by_age}  # of each context
        self._newest_of_all = by_age[-1] if by_age else None
        self._by_spelling = {(entry.context, margins(entry.source)): entry for entry in by_age}
        self._typed = {entry.context: age(entry) for entry in by_age if entry.origin.file is None}
        self._overrules_catalogs = self._corrects_catalog_keys()

    def best(self, source: str, context: str | None) -> Entry | None:
        """The newest of that context, or else the newest of all."""
        entry = self.newest.get(context or None, self._newest_of_all)
        if entry is None:
            return None
        if self._overrules_catalogs and has_catalog_key(entry) and age(entry) < self._typed[None]:
            entry = self.newest[None]
        # Catalogs tell "of" from " of " on purpose, but a person who types a pair means both.
        own = self._by_spelling.get((entry.context, margins(source)), entry)
        is_corrected = own.context in self._typed and age(own) <= self._typed[own.context]
        return entry if is_corrected and own.target.strip() != entry.target.strip() else own

    def implied(self) -> Iterator[Entry]:
        """The pairs that its corrections stand for under other contexts and spacings."""
        for own in self._by_spelling.values():
            used = self.best(own.source, own.context)
            if used and wording(used.target) != wording(own.target):
                before, after = margins(own.target)
                target = before + used.target.strip() + after
                yield replace(
                    used, source=own.source, target=target, context=own.context, name=own.name
                )

    def _corrects_catalog_keys(self) -> bool:
        """A typed pair with no context also corrects catalog keys, unless they show two senses."""
        typed = self._typed.get(None)
        earlier = (entry for entry in self.newest.values() if typed and age(entry) < typed)
        return len({wording(entry.target) for entry in earlier}) == 1


def for_export(memory: Iterable[Entry]) -> Iterator[Entry]:
    """Its entries, and the pairs that they imply: a file cannot say which were typed in."""
    typed = set()
    for entry in memory:
        yield entry
        if entry.target and entry.origin.file is None:
            typed.add(canonical(entry.source))
    by_source = defaultdict(list)
    for entry in memory if typed else ():
        if (source := canonical(entry.source)) in typed:
            by_source[source].append(entry)
    for entries in by_source.values():
        yield from SourceEntries(entries).implied()


def read_source_entries(
    connection: sqlite3.Connection, source: str, memory: str, unlisted: Iterable[int] = ()
) -> SourceEntries:
    ids, wanted = sources.ids(connection, sources.digest(source), [*unlisted]), canonical(source)
    entries = database.select_entries(connection, memory, database.AMONG_IDS, ids)
    return SourceEntries(entry for entry in entries if canonical(entry.source) == wanted)


class Matcher:
    """Looks up exact matches. Sources with many entries are cached until the memory changes."""

    def __init__(self) -> None:
        self._state: tuple[object, dict[bytes, list[int]], dict[str, SourceEntries]] = None, {}, {}

    def lookup(
        self,
        connection: sqlite3.Connection,
        memory: str,
        revision: object,
        source: str,
        context: str | None,
    ) -> Entry | None:
        known_at, unlisted, kept = self._state
        if known_at != revision:
            self._state = _, unlisted, kept = revision, sources.unlisted(connection), {}
        if (found := kept.get(wanted := canonical(source))) is None:
            more = unlisted.get(sources.digest(source), ())
            found = read_source_entries(connection, source, memory, more)
            if found.count >= _MANY:
                if len(kept) >= _MOST_KEPT:
                    kept.clear()
                kept[wanted] = found
        return found.best(source, context)
