"""A file, such as a TMX, serves as a memory through a copy that is imported into the cache."""

from contextlib import suppress
from pathlib import Path

from omoide.core import checksums
from omoide.core.cache import locked, stamp, writing_cache
from omoide.core.entries import Kind, Sides
from omoide.core.errors import InputError, StorageError
from omoide.core.progress import Progress, silent
from omoide.formats.io.files import require_file
from omoide.memory import database
from omoide.memory.cached import cached_folder, claim, drop_orphans
from omoide.memory.importing import inputs


class FileCopy:
    """`kind` is what the file must hold, and `languages` choose the pair to read from it."""

    def __init__(self, file: Path, languages: Sides, kind: Kind | None) -> None:
        reading = str(file.resolve()), languages, kind
        self.file, self.folder = file, cached_folder("memories", repr(reading).encode())
        self._languages, self._kind = languages, kind
        self._database = self.folder / database.FILE_NAME
        self._stamps: tuple[str, str] | None = None  # of the file and the copy, when they agreed

    def follow(self, progress: Progress = silent) -> None:
        """Import the file again if it has changed, or if the copy has."""
        try:
            require_file(self.file)
        except InputError:
            drop_orphans()
            raise
        current = stamp(self.file)
        with suppress(OSError):
            stamps = current, stamp(self._database)
            if stamps == self._stamps or (
                checksums.is_untouched(self.folder) and self._copied() == current
            ):
                self._stamps = stamps
                return
        with writing_cache():
            claim(self.folder, self.file)
        with writing_cache(), locked(self.folder.with_suffix(".lock"), to_write=False):
            is_intact = checksums.is_intact(self.folder)
            if not is_intact or self._copied() != current:
                self._import(current, is_intact, progress)
            self._stamps = current, stamp(self._database)

    def _copied(self) -> str | None:
        """The stamp that the file had when it was imported."""
        with suppress(StorageError), database.opened(self.folder) as connection:
            return database.read_properties(connection).get("stamp")
        return None

    def _import(self, current: str, is_intact: bool, progress: Progress) -> None:
        """An intact copy changes in one transaction, since others may be reading it."""
        if not is_intact:
            for path in self.folder.glob(f"{database.FILE_NAME}*"):
                path.unlink()
        self._database.touch(0o600)  # Without a database, the folder would pass for foreign.
        inputs.import_files(
            self.folder, [self.file], self._languages, progress, current, self._kind
        )
        checksums.write_manifest(self.folder, [self._database])
