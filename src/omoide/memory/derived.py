"""What is made from a memory's entries. Any of it may be missing or damaged, and is then remade."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from omoide.core.cache import cache_folder, replacing

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Derived:
    """Files in the memory's `derived` folder or, where that is read-only, in the user's cache."""

    def __init__(self, memory: Path) -> None:
        self._own = memory / "derived"
        self.used: set[str] = set()  # the names looked for, which a copy elsewhere would need

    def folders(self) -> list[Path]:
        """Where to look. The first is where to write."""
        if os.access(self._own if self._own.exists() else self._own.parent, os.W_OK):
            return [self._own]
        return self._cache_first()

    def existing(self, name: str) -> list[Path]:
        self.used.add(name)
        return [folder / name for folder in self.folders() if (folder / name).is_file()]

    def sizes(self, pattern: str) -> dict[Path, int]:
        """The bytes of the files that match, by their paths within the folder."""
        found = {}
        for folder in reversed(self.folders()):
            for path in sorted(folder.glob(pattern)):
                with suppress(OSError):
                    found[path.relative_to(folder)] = path.stat().st_size
        return found

    def writable(self, name: str) -> Path:
        path = self.folders()[0] / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def load_array(self, name: str) -> "NDArray[Any] | None":
        import numpy as np

        for path in self.existing(name):
            with suppress(OSError, ValueError, EOFError):
                return np.asarray(np.load(path, mmap_mode="r"))
        return None

    def save_array(self, name: str, array: "NDArray[Any]") -> None:
        import numpy as np

        with suppress(OSError):  # On a full disk, it is only made again next time.
            self._save(name, lambda path: np.save(path, array))

    def load_json(self, name: str) -> Any:
        for path in self.existing(name):
            with suppress(OSError, ValueError):
                return json.loads(path.read_text())
        return None

    def save_json(self, name: str, value: object) -> None:
        self._save(name, lambda path: path.write_text(json.dumps(value)))

    def _save(self, name: str, write: Callable[[Path], object]) -> None:
        with replacing(self.writable(name)) as partial:
            write(partial)

    def _cache_first(self) -> list[Path]:
        name = hashlib.sha256(os.fsencode(self._own.resolve())).hexdigest()[:32]
        return [cache_folder("derived") / name, self._own]


class Borrowed(Derived):
    """For a part of a memory: it reads the memory's files, and writes to the cache alone.

    Keys are filed by their text, so they suit any part. Arrays, such as postings, describe all
    the entries at once, so those of the part and of the whole never meet.
    """

    def __init__(self, memory: Path) -> None:
        super().__init__(memory)
        self._arrays: dict[str, NDArray[Any]] = {}

    def folders(self) -> list[Path]:
        return self._cache_first()

    def load_array(self, name: str) -> "NDArray[Any] | None":
        return self._arrays.get(name)

    def save_array(self, name: str, array: "NDArray[Any]") -> None:
        self._arrays[name] = array
