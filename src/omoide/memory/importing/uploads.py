"""The origins of uploaded files, which have a name but no path that would tell two apart.

An upload is the origin `uploads/NAME`, or `uploads/NAME (2)` if other bytes have that name. The
memory's folder `uploads/` holds a checksum of each. If one is lost, its file only counts as new.
"""

import hashlib
import re
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path

from omoide.core.cache import replacing, writing
from omoide.formats.io.files import extension
from omoide.memory.memory import Memory

_PREFIX = "uploads/"


def origin_of(name: str) -> str:
    return _PREFIX + name


class Upload:
    """A file that is about to be imported into a memory."""

    def __init__(self, memory: Memory, file: Path) -> None:
        self._memory, self._file = memory, file
        ending = len(extension(file)) + len(".gz") * file.name.lower().endswith(".gz")
        cut = len(file.name) - ending
        self._stem, self._ending = file.name[:cut], file.name[cut:]

    @cached_property
    def namesakes(self) -> list[str]:
        """The names of the earlier uploads that were sent under this one's name."""
        start, end = re.escape(origin_of(self._stem)), re.escape(self._ending)
        pattern = re.compile(rf"{start}( \(\d+\))?{end}")
        origins = filter(pattern.fullmatch, filter(None, self._memory.origins()))
        return [origin.removeprefix(_PREFIX) for origin in origins]

    def earlier_name(self) -> str | None:
        """The name of the earlier upload that had the same bytes, if any."""
        for name in self.namesakes:
            with suppress(OSError):
                if self._checksum_file(name).read_bytes() == self._checksum:
                    return name
        return None

    def free_name(self) -> str:
        if self._file.name not in self.namesakes:
            return self._file.name
        numbered = (f"{self._stem} ({number}){self._ending}" for number in count(2))
        return next(name for name in numbered if name not in self.namesakes)

    def record_as(self, name: str) -> None:
        """Save the checksum, before the entries are stored.

        Otherwise a crash could leave that of the replaced file, which could then replace this one
        without asking.
        """
        file = self._checksum_file(name)
        with writing(f"The memory {self._memory.path}", "check the disk that holds it"):
            file.parent.mkdir(exist_ok=True)
            with replacing(file) as partial:
                partial.write_bytes(self._checksum)

    @cached_property
    def _checksum(self) -> bytes:
        with self._file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").digest()

    def _checksum_file(self, name: str) -> Path:
        return self._memory.path / "uploads" / hashlib.sha256(name.encode()).hexdigest()
