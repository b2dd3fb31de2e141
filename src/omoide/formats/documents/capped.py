"""Parsing a document in a child process, with limits on memory and time that grow with its size."""

import os
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from omoide.core.caps import GIB, MIB, Cap
from omoide.core.entries import Passage, Skipped
from omoide.core.errors import InputError
from omoide.core.isolation import CapExceededError, CrashError, isolated
from omoide.formats.io.files import extension, require_file
from omoide.formats.io.overrides import Override, current_overrides, use_overrides

LEAST = Cap(256 * MIB, 10)
MOST = Cap(4 * GIB, 3600)
# What each MiB of the file adds. A PDF is parsed a page at a time, and the others whole.
PER_MIB_OF_PDF = Cap(200 * MIB, 60)
PER_MIB = Cap(1000 * MIB, 120)


def cap_for(path: Path) -> Cap:
    require_file(path)
    rate = PER_MIB_OF_PDF if extension(path) == ".pdf" else PER_MIB
    mib = path.stat().st_size / MIB
    return Cap(
        min(LEAST.memory + int(rate.memory * mib), MOST.memory),
        min(LEAST.seconds + rate.seconds * mib, MOST.seconds),
    )


@dataclass(frozen=True)
class CappedReader:
    """A `PassageReader` that runs another one, given by name, in the child that imports it."""

    reader: str

    def read_passages(self, path: Path) -> Iterator[Passage | Skipped]:
        return self._read("read_passages", path)

    def read_documents(self, path: Path) -> Iterator[str]:
        return self._read("read_documents", path)

    def _read(self, function: str, path: Path) -> Iterator[Any]:
        cap = cap_for(path)
        folder = os.curdir if path.is_absolute() else Path.cwd()
        overrides = current_overrides()
        try:
            yield from isolated(cap, _parse, self.reader, function, path, folder, overrides)
        except CapExceededError as limit:
            raise InputError(
                f"{path} needs more than {limit} to read, the limit for a document of its size; "
                "split it, or save it as text."
            ) from None
        except CrashError as cause:
            raise InputError(
                f"{path} crashed its parser ({cause}), since it is damaged or memory ran out; "
                "export it again, or save it as text."
            ) from None


def _parse(
    reader: str, function: str, path: Path, folder: Path | str, overrides: tuple[Override, ...]
) -> Iterator[Any]:
    read = getattr(resolve_name(reader), function)
    # The path stays as it was given, since messages name it.
    with chdir(folder), use_overrides(overrides):
        yield from read(path)
