"""Telling whether the files that omoide made are still as it wrote them.

A file is read through only if its stamp has changed, as after a copy, so large ones cost nothing.
"""

import json
import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from omoide.core.cache import replacing, stamp

SEAL = "seal.json"
_BLOCK = 1 << 20  # bytes


def write_checked(path: Path, value: object) -> None:
    """As JSON, with a checksum."""
    with replacing(path) as partial:
        partial.write_text(json.dumps({"value": value, "checksum": _of_value(value)}))


def read_checked(path: Path) -> Any:
    """None if the file is missing or damaged."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        saved = json.loads(path.read_text())
        if saved["checksum"] == _of_value(saved["value"]):
            return saved["value"]
    return None


def seal(folder: Path, files: Iterable[Path]) -> None:
    noted = {}
    for path in files:
        with path.open("rb+") as file:
            os.fsync(file.fileno())  # A stamp must not vouch for what a power cut would lose.
        noted[path.relative_to(folder).as_posix()] = [stamp(path), _of_file(path)]
    write_checked(folder / SEAL, noted)


def is_untouched(folder: Path) -> bool:
    """Whether it was sealed, and none of its files was written or copied since."""
    noted = read_checked(folder / SEAL)
    with suppress(OSError):
        return noted is not None and all(stamp(folder / n) == its[0] for n, its in noted.items())
    return False


def is_intact(folder: Path) -> bool:
    """Whether its files hold what was sealed. It renews their stamps, so keep writers out."""
    if is_untouched(folder):
        return True
    noted = read_checked(folder / SEAL)
    try:
        found = {name: [stamp(folder / name), _of_file(folder / name)] for name in noted or ()}
    except OSError:
        return False
    if noted is None or any(found[name][1] != checksum for name, (_, checksum) in noted.items()):
        return False
    with suppress(OSError):
        write_checked(folder / SEAL, found)
    return True


def _of_value(value: object) -> int:
    return zlib.crc32(json.dumps(value).encode())


def _of_file(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            checksum = zlib.crc32(block, checksum)
    return checksum
