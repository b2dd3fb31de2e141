"""A causal model's keys on disk: two files that only grow, so that one memory map serves all.

`states.f16` has a row of float16 for each token. `rows.bin` tells of each row the digest of its
passage's text, its token, and how many of that passage follow. It is written last, so a passage
counts only once it is whole.
"""

import os
import shutil
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import numpy as np
from numpy.typing import NDArray

from omoide.core.cache import replacing
from omoide.core.errors import StorageError
from omoide.memory.derived import Derived

ROW = np.dtype([("digest", "<i8"), ("token", "<i4"), ("following", "<i4")])
_FILES = "states.f16", "rows.bin"


@dataclass(frozen=True)
class Logged:
    rows: NDArray[Any]  # of ROW
    states: NDArray[np.float16]  # [rows, dimensions]

    def digests(self) -> set[int]:
        return set(self.rows["digest"][self.rows["following"] == 0].tolist())

    def checksum(self, count: int) -> int:
        """Of the first rows. What was made from them holds as long as this does."""
        return zlib.crc32(self.rows[:count].data)

    @classmethod
    def of(cls, digest: int, tokens: list[int], states: NDArray[np.float16]) -> "Logged":
        rows = np.empty(len(tokens), ROW)
        rows["digest"], rows["token"] = digest, tokens
        rows["following"] = np.arange(len(tokens))[::-1]
        return cls(rows, states)


_NOTHING = Logged(np.empty(0, ROW), np.empty((0, 0), np.float16))


class KeyLog:
    def __init__(self, derived: Derived, fingerprint: str, vocabulary: int = 1 << 31) -> None:
        self._derived, self._vocabulary = derived, vocabulary
        self.fingerprint = fingerprint

    @classmethod
    def all_of(cls, derived: Derived) -> list["KeyLog"]:
        found = (path for folder in derived.folders() for path in folder.glob("*/rows.bin"))
        return [cls(derived, name) for name in sorted({path.parent.name for path in found})]

    def label(self) -> tuple[str, str]:
        label = self._label()
        return label.get("model", "unknown"), label.get("precision", "unknown")

    def digests(self) -> set[int]:
        return self.read().digests()

    def size(self) -> int:
        return sum(path.stat().st_size for name in _FILES for path in self._folder().glob(name))

    def read(self) -> Logged:
        folder = self._folder()
        with _lock(folder) if os.access(folder, os.W_OK) else nullcontext():
            return self._whole_passages(folder)

    def append(self, passages: Collection[Logged], label: Mapping[str, str]) -> None:
        with self._writing() as folder:
            known, dimensions = self._whole_passages(folder), next(iter(passages)).states.shape[1]
            if known.states.shape[1] != dimensions:
                known = _NOTHING
                self._derived.save_json(self._name("model.json"), {**label, "width": dimensions})
            stored = known.digests()  # Another process may have been quicker.
            new = [each for each in passages if each.rows["digest"][0] not in stored]
            sizes = [(folder / n).stat().st_size if (folder / n).exists() else 0 for n in _FILES]
            if sizes != [known.states.nbytes, known.rows.nbytes]:  # interrupted, or damaged
                _rewrite(folder, known, np.arange(len(known.rows)))
            parts = [each.states for each in new], [each.rows for each in new]
            for name, arrays in zip(_FILES, parts, strict=True):
                with (folder / name).open("ab") as file:
                    file.writelines(part.tobytes() for part in arrays)
                    file.flush()
                    os.fsync(file.fileno())

    def keep_only(self, digests: Collection[int]) -> None:
        with self._writing() as folder:
            known = self._whole_passages(folder)
            _rewrite(folder, known, np.flatnonzero(np.isin(known.rows["digest"], list(digests))))

    def _whole_passages(self, folder: Path) -> Logged:
        try:
            width = int(self._label()["width"])
            room = (folder / "states.f16").stat().st_size // (2 * width)
            rows = np.fromfile(folder / "rows.bin", ROW)[:room]
        except (OSError, KeyError, ValueError, TypeError, ZeroDivisionError):
            return _NOTHING
        # Within a passage the count falls by one, so damage ends the log.
        following, digests = rows["following"], rows["digest"]
        goes_on = (following[1:] == following[:-1] - 1) & (digests[1:] == digests[:-1])
        is_broken = rows["token"].astype(np.uint32) >= self._vocabulary
        is_broken[:-1] |= goes_on == (following[:-1] == 0)
        broken = np.flatnonzero(is_broken)
        ends = np.flatnonzero(following[: broken[0] if len(broken) else len(rows)] == 0)
        if not len(ends):
            return _NOTHING
        count = int(ends[-1]) + 1
        states = np.memmap(folder / "states.f16", np.float16, "r", shape=(count, width))
        return Logged(rows[:count], np.asarray(states))

    def _label(self) -> dict[str, Any]:
        label = self._derived.load_json(self._name("model.json"))
        return label if isinstance(label, dict) else {}

    def _name(self, file: str) -> str:
        return f"{self.fingerprint}/{file}"

    def _folder(self) -> Path:
        self._derived.used.update(map(self._name, _FILES))
        found = self._derived.existing(self._name("rows.bin"))
        return found[0].parent if found else self._derived.folders()[0] / self.fingerprint

    @contextmanager
    def _writing(self) -> Iterator[Path]:
        try:
            folder = self._derived.writable(self._name("rows.bin")).parent
            with _lock(folder):
                if (read_only := self._folder()) != folder:
                    for name in _FILES:
                        shutil.copyfile(read_only / name, folder / name)
                yield folder
        except OSError as error:
            raise StorageError(
                f"Keys cannot be saved in {self._derived.folders()[0]} ({error.strerror}); "
                "free some space, or delete that folder."
            ) from error


def _rewrite(folder: Path, known: Logged, kept: NDArray[np.int64]) -> None:
    """Into new files, so that readers keep the old ones that they have mapped."""
    with replacing(folder / "rows.bin") as rows, replacing(folder / "states.f16") as states:
        with states.open("wb") as file:
            for first in range(0, len(kept), 1 << 14):
                file.write(known.states[kept[first : first + (1 << 14)]].tobytes())
        rows.write_bytes(known.rows[kept].tobytes())
        (folder / "rows.bin").unlink(missing_ok=True)  # Old rows must never meet new states.


def _lock(folder: Path) -> filelock.FileLock:
    return filelock.FileLock(folder / "keys.lock")
