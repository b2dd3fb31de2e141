"""A memory as it was at one moment, for a job that other machines work on."""

import copy
import sqlite3
from contextlib import closing
from pathlib import Path

from omoide.core.errors import StorageError
from omoide.memory.database import FILE_NAME
from omoide.memory.memory import Memory


class Replica(Memory):
    """Its entries name the original, which alone can be changed."""

    def __init__(self, folder: Path, original: Path) -> None:
        super().__init__(folder)
        self.path = original
        self.hidden: list[int] = []  # the ids of the original's entries that it lacks

    @classmethod
    def of(cls, memory: Memory, folder: Path) -> "Replica":
        """It shares the original's derived files, and notes afresh which of them it uses."""
        folder.mkdir(parents=True)
        with memory._reading() as original, closing(sqlite3.connect(folder / FILE_NAME)) as own:
            original.backup(own, name="memory")
            # A part of a memory hides the rest behind a view.
            query = "SELECT id FROM memory.entries EXCEPT SELECT id FROM entries"
            hidden = original.execute(query).fetchall()
            with own:
                own.executemany("DELETE FROM entries WHERE id = ?", hidden)
        replica = cls(folder, memory.path)
        replica.hidden, replica.derived = [id for (id,) in hidden], copy.copy(memory.derived)
        replica.derived.used = set()
        return replica

    def files(self) -> dict[str, Path]:
        """All that a replica elsewhere needs, by its place in the folder."""
        found = {name: self.derived.existing(name) for name in sorted(self.derived.used)}
        derived = {f"derived/{name}": paths[0] for name, paths in found.items() if paths}
        return {FILE_NAME: self._folder / FILE_NAME} | derived

    def _writable(self) -> Path:
        raise StorageError(f"This is a copy of {self.path}; change the memory itself.")
