"""The folders of the cache that hold a memory's text: a file's copy, or derived data.

Only the user may read them, and each is deleted once what it was made from is gone.
"""

import hashlib
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

from omoide.core.cache import cache_root, is_gone, locked, make_private
from omoide.core.checksums import read_checked, write_checked

Area = Literal["memories", "derived"]
_SOURCE_FILE = "source.json"  # the path that a folder was made from


def cached_folder(area: Area, identity: bytes) -> Path:
    return cache_root() / area / hashlib.sha256(identity).hexdigest()[:32]


def claim(folder: Path, source: Path) -> None:
    """Make a private folder, and record the path that it is made from."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):  # It may be another user's, or on a read-only disk.
        make_private(folder.parent)
    path = str(source.resolve())
    if read_checked(folder / _SOURCE_FILE) != path:
        with locked(folder.with_suffix(".lock")):  # Without its note, it would pass for an orphan.
            folder.mkdir(0o700, exist_ok=True)
            make_private(folder)
            write_checked(folder / _SOURCE_FILE, path)


def drop_orphans() -> None:
    """Delete the folders whose source is gone, or is not recorded, as with omoide 0.1.0."""
    for area in get_args(Area):
        with suppress(OSError):
            for folder in [*(cache_root() / area).iterdir()]:
                if folder.is_dir() and _is_orphan(folder):
                    _drop(folder)


def _is_orphan(folder: Path) -> bool:
    source = read_checked(folder / _SOURCE_FILE)
    return source is None or is_gone(Path(source))


def _drop(folder: Path) -> None:
    with suppress(OSError), locked(folder.with_suffix(".lock"), wait=False):  # It may be in use.
        if _is_orphan(folder):
            shutil.rmtree(folder)
            folder.with_suffix(".lock").unlink()
