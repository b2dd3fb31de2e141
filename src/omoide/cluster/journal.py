"""Checkpoints of a job's finished batches, from which an interrupted command resumes."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Generic

from pydantic import ConfigDict, TypeAdapter

from omoide.cluster.scratch_folders import scratch_folder
from omoide.core.checksums import read_checked, write_checked
from omoide.core.workers import Result


class Journal(Generic[Result]):
    """Is filed under the `repr` of `identity`: all that results depend on, besides the batch."""

    def __init__(self, identity: object, kind: type[Result]) -> None:
        self._folder = scratch_folder("jobs", _digest(identity))
        self._json: TypeAdapter[list[Result]] = TypeAdapter(
            list[kind],  # type: ignore[valid-type]
            config=ConfigDict(ser_json_inf_nan="constants"),
        )

    def has_results(self) -> bool:
        return any(self._folder.glob("*/*"))

    def read(self, batch: Sequence[object]) -> list[Result] | None:
        saved = read_checked(self._path(batch))
        return None if saved is None else self._json.validate_python(saved)

    def write(self, batch: Sequence[object], results: list[Result]) -> None:
        with suppress(OSError, ValueError):  # On a full disk, the batch is only done again.
            (path := self._path(batch)).parent.mkdir(parents=True, exist_ok=True)
            write_checked(path, self._json.dump_python(results, mode="json"))
            os.utime(self._folder)

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _path(self, batch: Sequence[object]) -> Path:
        name = _digest(batch)
        return self._folder / name[:3] / name[3:]


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]
