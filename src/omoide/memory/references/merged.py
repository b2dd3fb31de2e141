"""All references of a language pair, as one read-only memory in the cache.

Its entries are the translations that most projects agree on. Its table of votes has the others too.
"""

import hashlib
import logging
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import cast

from omoide.core.cache import is_gone, stamp
from omoide.core.entries import REFERENCES, Languages
from omoide.core.errors import InputError, LanguageError, OmoideError
from omoide.core.progress import Progress, silent
from omoide.formats.bilingual.multilingual import OtherLanguagesError
from omoide.memory.cached import cached_folder, drop_orphans
from omoide.memory.file_copy import CachedCopy
from omoide.memory.importing.inputs import origin_name
from omoide.memory.importing.staging import Batch, store
from omoide.memory.memory import Memory, StrPath
from omoide.memory.references import votes
from omoide.memory.references.catalogs import Catalog, distance, find_catalogs
from omoide.memory.references.filters import translations
from omoide.text.languages import base

VERSION = 1  # Raise it when the same files would give other votes.
RECHECK_SECONDS = 5  # Listing a tree is too slow to do for every read.
_MOST_WARNINGS = 5

logger = logging.getLogger(__name__)


def open_references(
    given: Sequence[StrPath | Memory], languages: Languages, progress: Progress = silent
) -> Memory:
    """Merge the references, unless the cache has them as they are now."""
    if merged := next(filter(is_merged, given), None):  # as a cluster's worker gets them
        return cast(Memory, merged)
    drop_orphans()
    copy = _MergedCopy(require_references(given), languages)
    copy.follow(progress)
    memory = Memory(copy.folder, copy)
    if not memory.revision().last_id:
        logger.warning(f"The references have no translation for {languages}; check their paths.")
    return memory


def is_merged(memory: object) -> bool:
    return isinstance(memory, Memory) and str(memory.path) == REFERENCES


def require_references(given: Sequence[StrPath | Memory]) -> list[Path]:
    """The paths of the references, which must exist."""
    paths = (
        each.path if isinstance(each, Memory) else each for each in given if not is_merged(each)
    )
    found = [Path(each).expanduser() for each in paths]
    for path in filter(is_gone, found):
        raise InputError(f"There is no reference at {path}; check its path.")
    return found


def votes_for(references: Memory, text: str) -> list[votes.Vote]:
    """What the catalogs have for a text's label."""
    with references._reading() as connection:
        return votes.votes_for(connection, text)


class _MergedCopy(CachedCopy):
    def __init__(self, paths: Sequence[Path], languages: Languages) -> None:
        # Links stay, since a path may be all that tells a file's format or language.
        paths = sorted({each.absolute() for each in paths})
        folder = cached_folder("references", repr(([*map(str, paths)], languages)).encode())
        super().__init__(Path(REFERENCES), paths, folder)
        self._languages = languages
        self._checked: tuple[float, str] | None = None  # when the files had which stamp

    def _stamp(self) -> str:
        if not self._checked or time.monotonic() - self._checked[0] > RECHECK_SECONDS:
            try:
                require_references(self._sources)
            except InputError:
                drop_orphans()
                raise
            digest = hashlib.sha256(f"{VERSION}".encode())
            for catalog in self._catalogs():
                with suppress(OSError):
                    digest.update(repr((str(catalog.file), stamp(catalog.file))).encode())
            self._checked = time.monotonic(), digest.hexdigest()
        return self._checked[1]

    def _catalogs(self) -> Iterator[Catalog]:
        for path in self._sources:
            yield from find_catalogs(path, self._languages.target)

    def _fill(self, current: str, progress: Progress) -> None:
        batch = Batch([], "pairs", self._languages, replace_as_of=current)
        store(self.folder, batch, False, read_back=partial(self._merge, progress))

    def _merge(self, progress: Progress, connection: sqlite3.Connection) -> None:
        votes.clear(connection)
        survey = _Survey(self._languages)
        chosen = {
            origin_name(catalog.path): (catalog, languages)  # A file may have several links.
            for path in self._sources
            for catalog, languages in survey.choose(path)
        }
        with progress("Reading references", len(chosen)) as advance:
            for origin, (catalog, languages) in chosen.items():
                with survey.reading():
                    project = catalog.project()
                    pairs = translations(catalog.pairs(languages), project, languages.source)
                    far = distance(languages.target, self._languages.target) or 0
                    votes.add(connection, origin, project, far, pairs)
                    survey.counts["read"] += 1
                advance(1)
        votes.elect(connection)
        survey.report()


class _Survey:
    """Chooses the catalogs of a language pair, and counts those that are skipped."""

    def __init__(self, wanted: Languages) -> None:
        self._wanted = wanted
        self._warnings: list[str] = []
        self.counts: Counter[str] = Counter()

    def choose(self, path: Path) -> list[tuple[Catalog, Languages]]:
        wanted, foreign = self._wanted, self.counts["in another language"]
        chosen: list[tuple[Catalog, Languages]] = []
        unstated: list[tuple[Catalog, Languages]] = []
        for catalog in find_catalogs(path, wanted.target):
            with self.reading():
                source, target = catalog.languages(wanted)
                languages = Languages(source or wanted.source, target or wanted.target)
                is_far = distance(languages.target, wanted.target) is None
                if is_far or base(languages.source) != base(wanted.source):
                    self.counts["in another language"] += 1
                else:
                    (chosen if target else unstated).append((catalog, languages))
        # Among catalogs of many languages, one that names none may be in any of them.
        if self.counts["in another language"] > foreign:
            self.counts["of unstated language"] += len(unstated)
            unstated = []
        if not (chosen or unstated):
            self._warnings.append(f"The reference {path} has no catalog for {wanted}.")
        return chosen + unstated

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (LanguageError, OtherLanguagesError):
            self.counts["in another language"] += 1
        except OmoideError as error:
            self.counts["unreadable"] += 1
            self._warnings.append(f"A reference is skipped: {error}")

    def report(self) -> None:
        for warning in self._warnings[:_MOST_WARNINGS]:
            logger.warning(warning)
        counts = ", ".join(f"{count:,} {what}" for what, count in sorted((+self.counts).items()))
        if counts:
            logger.info(f"Reference catalogs for {self._wanted}: {counts}.")
