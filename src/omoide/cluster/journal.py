"""The results of a job's finished batches, kept until its command ends well."""

import hashlib
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Generic

from pydantic import ConfigDict, TypeAdapter

from omoide.cluster.leftovers import own_folder
from omoide.core.cache import replacing
from omoide.core.workers import Result


class Journal(Generic[Result]):
    """`identity` is all that results depend on, besides their batch. Its `repr` counts."""

    def __init__(self, identity: object, kind: type[Result]) -> None:
        self._folder = own_folder("jobs", _digest(repr(identity).encode()))
        self._json: TypeAdapter[list[Result]] = TypeAdapter(
            list[kind],  # type: ignore[valid-type]
            config=ConfigDict(ser_json_inf_nan="constants"),
        )

    def has_results(self) -> bool:
        return any(self._folder.glob("*/*"))

    def read(self, batch: Sequence[object]) -> list[Result] | None:
        with suppress(OSError, ValueError):
            checksum, _, saved = self._path(batch).read_bytes().partition(b"\n")
            if checksum.decode() == _digest(saved):
                return self._json.validate_json(saved)
        return None

    def write(self, batch: Sequence[object], results: list[Result]) -> None:
        with suppress(OSError, ValueError):  # On a full disk, the batch is only done again.
            saved, path = self._json.dump_json(results), self._path(batch)
            path.parent.mkdir(exist_ok=True)
            with replacing(path) as partial:
                partial.write_bytes(_digest(saved).encode() + b"\n" + saved)
            self._folder.touch()

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _path(self, batch: Sequence[object]) -> Path:
        name = _digest(repr(batch).encode())
        return self._folder / name[:3] / name[3:]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
