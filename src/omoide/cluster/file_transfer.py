"""Sending files to the workers, which share no disk with the driver."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import ray

from omoide.core.cache import locked, replacing, writing_cache

_PIECE_BYTES = 1 << 25


@dataclass(frozen=True)
class FileTransfer:
    """Files in chunks, which stay in Ray's object store for as long as the driver keeps this."""

    pieces: Mapping[str, list[Any]]

    @classmethod
    def of(cls, files: Mapping[str, Path]) -> "FileTransfer":
        pieces = {}
        for name, path in files.items():
            # Another process may have just dropped a derived file, which a worker then remakes.
            with suppress(FileNotFoundError), path.open("rb") as file:
                pieces[name] = [*map(ray.put, iter(partial(file.read, _PIECE_BYTES), b""))]
        return cls(pieces)

    def unpack(self, folder: Path) -> None:
        """Write the files into `folder`, once for all the workers of a node."""
        with writing_cache(), locked(folder.with_suffix(".lock")):
            if folder.is_dir():
                return
            with replacing(folder) as partial_folder:
                partial_folder.mkdir()
                for name, pieces in self.pieces.items():
                    (path := partial_folder / name).parent.mkdir(parents=True, exist_ok=True)
                    with path.open("wb") as file:
                        file.writelines(map(ray.get, pieces))


def files_at(path: Path) -> dict[str, Path]:
    """Return a file, or a folder's files that are not hidden, by their relative paths."""
    if path.is_file():
        return {"": path}
    places = (each.relative_to(path) for each in sorted(path.rglob("*")) if each.is_file())
    return {p.as_posix(): path / p for p in places if not any(n[0] == "." for n in p.parts)}
