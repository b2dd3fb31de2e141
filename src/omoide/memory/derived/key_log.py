"""A causal model's keys on disk: two files that only grow, so that one memory map serves all.

`states.f16` has a row of float16 for each token. `rows.bin` tells of each row the digest of its
passage's text, its token, and how many of that passage follow. `log.json` is written last, and
says how many rows count. Its checksums are put to the test once the files' stamps have changed.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from omoide.core.cache import locked, replacing, stamp
from omoide.core.checksums import checksum, read_checked, write_checked
from omoide.memory.derived.folder import Derived

ROW = np.dtype([("digest", "<i8"), ("token", "<i4"), ("following", "<i4")])
_FILES = "states.f16", "rows.bin"
_HEAD = "log.json"
_LOCK = "keys.lock"
_SLICE = 1 << 14  # rows copied at once


@dataclass(frozen=True)
class Logged:
    rows: NDArray[Any]  # of ROW
    states: NDArray[np.float16]  # [rows, dimensions]

    def digests(self) -> set[int]:
        return set(self.rows["digest"][self.rows["following"] == 0].tolist())

    def checksum(self, count: int) -> int:
        """Of the first rows. What was made from them holds as long as this does."""
        return checksum(self.rows[:count].data)

    @classmethod
    def of(cls, digest: int, tokens: list[int], states: NDArray[np.float16]) -> "Logged":
        rows = np.empty(len(tokens), ROW)
        rows["digest"], rows["token"] = digest, tokens
        rows["following"] = np.arange(len(tokens))[::-1]
        return cls(rows, states)


def to_half(states: NDArray[Any]) -> NDArray[np.float16]:
    """As the log holds them: what float16 has no room for is clipped, not made infinite."""
    largest = float(np.finfo(np.float16).max)
    return states.clip(-largest, largest).astype(np.float16)


_NOTHING = Logged(np.empty(0, ROW), np.empty((0, 0), np.float16))


@dataclass(frozen=True)
class _Head:
    label: dict[str, str]
    width: int
    count: int = 0  # of rows
    of_states: int = 0  # CRC-32s, which can be carried on over new rows
    of_rows: int = 0
    stamps: list[str] = field(default_factory=list)


class KeyLog:
    def __init__(self, derived: Derived, fingerprint: str) -> None:
        self._derived = derived
        self.fingerprint = fingerprint
        self._verified: _Head | None = None  # for where its new stamps cannot be saved
        self._seen: tuple[int, int, set[int]] = 0, 0, set()  # rows, their checksum and digests

    @classmethod
    def all_of(cls, derived: Derived) -> list["KeyLog"]:
        found = (path for folder in derived.folders() for path in folder.glob("*/rows.bin"))
        return [cls(derived, name) for name in sorted({path.parent.name for path in found})]

    def label(self) -> tuple[str, str]:
        label = head.label if (head := _read_head(self._folder())) else {}
        return label.get("model", "unknown"), label.get("precision", "unknown")

    def digests(self) -> set[int]:
        return self.read().digests()

    def count(self) -> int:
        return len(self.digests())

    def size(self) -> int:
        return sum(path.stat().st_size for name in _FILES for path in self._folder().glob(name))

    def read(self) -> Logged:
        if not (folder := self._folder()).is_dir():
            return _NOTHING
        with locked(folder / _LOCK, to_write=False):
            head, logged = self._mapped(folder, renew=folder.parent == self._derived.folders()[0])
        return Logged(logged.rows.copy(), logged.states) if head else _NOTHING

    def append(self, passages: Collection[Logged], label: Mapping[str, str]) -> None:
        """It costs only what is new to this object."""
        with self._writing() as (folder, head, known):
            width = next(iter(passages)).states.shape[1]
            if head is None or head.width != width:
                head, known = _rewrite(folder, _Head(dict(label), width), []), _NOTHING
            stored = self._stored(head, known)  # Another process may have been quicker.
            by_digest = {int(each.rows["digest"][0]): each for each in passages}
            if new := [each for digest, each in by_digest.items() if digest not in stored]:
                _write_head(folder, _extend(folder / _FILES[0], folder / _FILES[1], head, new))

    def keep_only(self, digests: Collection[int]) -> None:
        with self._writing() as (folder, head, known):
            kept = np.flatnonzero(np.isin(known.rows["digest"], list(digests)))
            # What is damaged, or lies beyond the head's rows, may be anything.
            if head is None:
                for name in (*_FILES, _HEAD):
                    (folder / name).unlink(missing_ok=True)
            elif len(kept) < head.count or self.size() > known.rows.nbytes + known.states.nbytes:
                _rewrite(folder, head, _slices(known, kept))

    def names(self) -> list[str]:
        """Of its files, within the derived folder."""
        return [*map(self._name, _FILES)]

    def _stored(self, head: _Head, known: Logged) -> set[int]:
        count, of_seen, digests = self._seen
        if count > head.count or checksum(known.rows[count:].data, of_seen) != head.of_rows:
            count, digests = 0, set()  # It was rewritten.
        digests |= Logged(known.rows[count:], known.states[count:]).digests()
        self._seen = head.count, head.of_rows, digests
        return digests

    def _mapped(self, folder: Path, renew: bool) -> tuple[_Head | None, Logged]:
        """No head, and no rows, if anything is missing or damaged."""
        head = _read_head(folder)
        if head is None or not head.count:
            return None, _NOTHING
        try:
            states = np.memmap(folder / _FILES[0], np.float16, "r", shape=(head.count, head.width))
            rows = np.memmap(folder / _FILES[1], ROW, "r", shape=head.count)
            current = replace(head, stamps=_stamps(folder))
        except (OSError, ValueError):
            return None, _NOTHING
        if current not in (head, self._verified):
            if (checksum(states.data), checksum(rows.data)) != (head.of_states, head.of_rows):
                return None, _NOTHING
            self._verified = current
            if renew and os.access(folder / _LOCK, os.W_OK):
                with suppress(OSError):
                    write_checked(folder / _HEAD, asdict(current))
        return head, Logged(np.asarray(rows), np.asarray(states))

    def _name(self, file: str) -> str:
        return f"{self.fingerprint}/{file}"

    def _folder(self) -> Path:
        self._derived.used.update(map(self._name, _FILES))
        found = self._derived.existing(self._name(_HEAD))
        return found[0].parent if found else self._derived.folders()[0] / self.fingerprint

    @contextmanager
    def _writing(self) -> Iterator[tuple[Path, _Head | None, Logged]]:
        with self._derived.writing():
            folder = self._derived.writable(self._name(_HEAD)).parent
            with locked(folder / _LOCK):
                if (read_only := self._folder()) != folder:
                    head, lent = self._mapped(read_only, renew=False)
                    if head:
                        _rewrite(folder, head, _slices(lent, np.arange(head.count)))
                yield folder, *self._mapped(folder, renew=True)


def _read_head(folder: Path) -> _Head | None:
    saved = read_checked(folder / _HEAD)
    return _Head(**saved) if saved else None


def _write_head(folder: Path, head: _Head) -> _Head:
    head = replace(head, stamps=_stamps(folder))
    write_checked(folder / _HEAD, asdict(head))
    return head


def _stamps(folder: Path) -> list[str]:
    return [stamp(folder / name) for name in _FILES]


def _extend(states_path: Path, rows_path: Path, head: _Head, parts: Iterable[Logged]) -> _Head:
    count, of_states, of_rows = head.count, head.of_states, head.of_rows
    with states_path.open("ab") as states, rows_path.open("ab") as rows:
        # What an interrupted writer left beyond the head's rows, no reader has mapped.
        states.truncate(2 * head.width * count)
        rows.truncate(ROW.itemsize * count)
        for part in parts:
            states.write(data := part.states.tobytes())
            of_states = checksum(data, of_states)
            rows.write(data := part.rows.tobytes())
            count, of_rows = count + len(part.rows), checksum(data, of_rows)
        for file in states, rows:
            file.flush()
            os.fsync(file.fileno())
    return replace(head, count=count, of_states=of_states, of_rows=of_rows)


def _rewrite(folder: Path, head: _Head, parts: Iterable[Logged]) -> _Head:
    """Into new files, so that readers keep the old ones that they have mapped."""
    with replacing(folder / _FILES[0]) as states, replacing(folder / _FILES[1]) as rows:
        head = _extend(states, rows, _Head(head.label, head.width), parts)
    return _write_head(folder, head)


def _slices(logged: Logged, kept: NDArray[np.int64]) -> Iterator[Logged]:
    for places in np.split(kept, range(_SLICE, len(kept), _SLICE)):
        yield Logged(logged.rows[places], logged.states[places])
