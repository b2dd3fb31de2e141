"""Reading and updating one translated file's part of its lock."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from omoide.core.cache import cache_folder, locked
from omoide.formats.catalogs.lock_records import FileRecord, digest
from omoide.formats.catalogs.names import named_language
from omoide.formats.catalogs.opening import is_bilingual, texts_in
from omoide.formats.io.files import atomic_output, read_whole
from omoide.formats.lock.attribution import Attribution
from omoide.formats.lock.location import lock_for_new, locks_above
from omoide.formats.lock.syntax import Section, lock_text, read_sections

Sections = dict[Section, FileRecord]


@dataclass(frozen=True)
class Lock:
    """The lock of one translated file."""

    path: Path
    file: Path  # absolute
    sections: Sections  # of all files, as they were read
    recorded: FileRecord | None
    moved_from: str | None = None  # the name under which the lock still has the file

    @classmethod
    def of(cls, file: Path) -> "Lock":
        """Open the nearest lock that records the file, or else the one that should."""
        file = Path(os.path.realpath(file))
        read = {}
        for path in locks_above(file):
            read[path] = read_sections(path)
            if recorded := _recorded(read[path], _name(file, path), file):
                return cls(path, file, read[path], recorded)
        path = lock_for_new(file)
        sections = read.get(path, {})
        return cls(path, file, sections, *_moved(sections, path, file))

    def attribution(self, source: Path) -> Attribution:
        """Gather what is needed to attribute the file's texts as translations of `source`."""
        own = _name(self.file, self.path), self.moved_from
        machine_text = {
            (record.key, record.source, record.digest)
            for section, file in self.sections.items()
            if section.file not in own
            for record in file.records
            if record.by == "machine" and record.digest
        }
        saved = self.file.stat().st_mtime_ns if self.file.exists() else 0
        lead = (source.stat().st_mtime_ns - saved) / 1e9
        return Attribution(self.recorded is not None, lead, machine_text)

    def name_of(self, file: Path) -> str | None:
        """A file's path as the lock writes it, or None if the file lies outside its folder."""
        file = Path(os.path.realpath(file))
        return _name(file, self.path) if file.is_relative_to(self.path.parent) else None

    @property
    def source_file(self) -> Path | None:
        name = self.recorded and self.recorded.source_file
        return Path(os.path.relpath(self.path.parent / name)) if name else None

    def save(self, record: FileRecord | None) -> None:
        """Replace what is recorded of the file."""
        with self._locked() as before:
            self._write(lock_text(before), lock_text(self._with(before, record)))

    @contextmanager
    def replacing(self, record: FileRecord | None, content: bytes) -> Iterator[None]:
        """Save a record, around a block that writes the file's new content.

        Two files cannot be replaced in one step. So the lock holds both records meanwhile, and
        after a kill the file's content tells which of them is true. The final lock is written
        out before the block, so that a full disk stops the run while the file is unchanged.
        """
        name = _name(self.file, self.path)
        both = {Section(name): self.recorded, Section(name, digest(content)): record}
        with self._locked() as before:
            pending = {s: r for s, r in before.items() if s.file != name}
            pending |= {section: each for section, each in both.items() if each}
            self._write(lock_text(before), meanwhile := lock_text(pending))
            with self._staged(meanwhile, lock_text(self._with(before, record))):
                yield

    def _with(self, sections: Sections, record: FileRecord | None) -> Sections:
        name = _name(self.file, self.path)
        others = {s: r for s, r in sections.items() if s.file not in (name, self.moved_from)}
        return others | ({Section(name): record} if record else {})

    @contextmanager
    def _locked(self) -> Iterator[Sections]:
        """Read the lock, and keep runs for other languages from changing it meanwhile."""
        with locked(cache_folder("locks") / digest(os.fsencode(self.path)), to_write=False):
            yield read_sections(self.path) if self.path.exists() else {}

    def _write(self, before: str, after: str) -> None:
        with self._staged(before, after):
            pass

    @contextmanager
    def _staged(self, before: str, after: str) -> Iterator[None]:
        """Write the lock beside its place, where it is moved once the block has succeeded."""
        if after == before:
            yield
            return
        with atomic_output(self.path) as stream:
            stream.write(after.encode())
            stream.flush()
            yield


def _name(file: Path, lock: Path) -> str:
    return os.fsencode(file.relative_to(lock.parent).as_posix()).decode(errors="backslashreplace")


def _recorded(sections: Sections, name: str, file: Path) -> FileRecord | None:
    if file.is_file() and any(each.file == name and each.pending for each in sections):
        written = Section(name, digest(read_whole(file)))
        return sections.get(written) or sections.get(Section(name))
    return sections.get(Section(name))


def _moved(sections: Sections, lock: Path, file: Path) -> tuple[FileRecord | None, str | None]:
    """Detect a rename: return the record and name of a missing file whose texts this one has."""
    gone = {
        section.file: record
        for section, record in sections.items()
        if not section.pending and not (lock.parent / section.file).exists()
    }
    if not (gone and file.is_file() and file.stat().st_size) or is_bilingual(file):
        return None, None
    texts = {digest(text) for text in texts_in(file)}
    shared = {name: len(texts & {r.digest for r in gone[name].records}) for name in sorted(gone)}
    name = max(shared, key=shared.__getitem__)
    if 2 * shared[name] < max(1, min(len(texts), len(gone[name].records))):
        return None, None
    source, target = gone[name].languages
    return replace(gone[name], languages=(source, named_language(file) or target)), name
