"""Detecting damage to the files that omoide derives. Every checksum is a CRC-32.

Binary data carries it in a trailer, JSON in a field, and a folder in a manifest. A manifest also
has each file's stamp, so that a large file is read through only after a change or a copy.
"""

import json
import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from omoide.core.cache import replacing, stamp

Bytes = bytes | memoryview

_MANIFEST = "seal.json"
_TRAILER = 4  # bytes
_BLOCK = 1 << 20  # bytes


def checksum(data: Bytes, previous: int = 0) -> int:
    """`previous` is the checksum of whatever precedes the data."""
    return zlib.crc32(data, previous)


def trailer(data: Bytes, previous: int = 0) -> bytes:
    """The bytes to append to some data, for `verified`."""
    return checksum(data, previous).to_bytes(_TRAILER)


def verified(whole: Bytes, previous: int = 0) -> memoryview | None:
    """The data before its trailer, or None if it is damaged."""
    data = memoryview(whole)[:-_TRAILER]
    return data if trailer(data, previous) == whole[-_TRAILER:] else None


def write_checked(path: Path, value: object) -> None:
    """Write a value as JSON, with a checksum."""
    with replacing(path) as partial:
        partial.write_text(json.dumps({"value": value, "checksum": _of_value(value)}))


def read_checked(path: Path) -> Any:
    """The value that `write_checked` wrote, or None if the file is missing or damaged."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        saved = json.loads(path.read_text())
        if saved["checksum"] == _of_value(saved["value"]):
            return saved["value"]
    return None


def write_manifest(folder: Path, files: Iterable[Path]) -> None:
    """Write the manifest of a folder's files."""
    noted = {}
    for path in files:
        with path.open("rb+") as file:
            os.fsync(file.fileno())  # A stamp must not vouch for what a power cut would lose.
        noted[path.relative_to(folder).as_posix()] = [stamp(path), _of_file(path)]
    write_checked(folder / _MANIFEST, noted)


def is_untouched(folder: Path) -> bool:
    """Whether it has a manifest, and none of its files was written or copied since."""
    noted = read_checked(folder / _MANIFEST)
    with suppress(OSError):
        return noted is not None and all(stamp(folder / n) == its[0] for n, its in noted.items())
    return False


def is_intact(folder: Path) -> bool:
    """Whether its files match their checksums. It renews their stamps, so keep writers out."""
    if is_untouched(folder):
        return True
    noted = read_checked(folder / _MANIFEST)
    try:
        found = {name: [stamp(folder / name), _of_file(folder / name)] for name in noted or ()}
    except OSError:
        return False
    if noted is None or any(found[name][1] != saved for name, (_, saved) in noted.items()):
        return False
    with suppress(OSError):
        write_checked(folder / _MANIFEST, found)
    return True


def _of_value(value: object) -> int:
    return checksum(json.dumps(value).encode())


def _of_file(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            total = checksum(block, total)
    return total
