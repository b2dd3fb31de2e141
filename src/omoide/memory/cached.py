"""The folders of the cache that hold a memory's text: a file's copy, references, or derived data.

Only the user may read them, and each is deleted once what it was made from is gone.
"""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

from omoide.core.cache import cache_root, is_gone, locked, make_private
from omoide.core.checksums import read_checked, write_checked

Area = Literal["memories", "references", "derived"]
_SOURCE_FILE = "source.json"  # the paths that a folder was made from


def cached_folder(area: Area, identity: bytes) -> Path:
    return cache_root() / area / hashlib.sha256(identity).hexdigest()[:32]


def claim(folder: Path, *sources: Path) -> None:
    """Make a private folder, and record the paths that it is made from."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):  # It may be another user's, or on a read-only disk.
        make_private(folder.parent)
    paths = [each.resolve() for each in sources]
    if _sources(folder) != paths:
        with locked(folder.with_suffix(".lock")):  # Without its note, it would pass for an orphan.
            folder.mkdir(0o700, exist_ok=True)
            make_private(folder)
            write_checked(folder / _SOURCE_FILE, [*map(str, paths)])


def drop_orphans() -> None:
    """Delete the folders whose source is gone, or is not recorded, as with omoide 0.1.0."""
    for area in get_args(Area):
        _drop_where(area, lambda sources: not sources or any(map(is_gone, sources)))


def drop_references_to(memory: Path) -> None:
    """Delete the merged references that may hold a memory's text."""
    path = memory.resolve()
    _drop_where("references", lambda sources: any(map(path.is_relative_to, sources)))


def _sources(folder: Path) -> list[Path]:
    noted = read_checked(folder / _SOURCE_FILE) or []
    return [Path(each) for each in ([noted] if isinstance(noted, str) else noted)]


def _drop_where(area: Area, is_due: Callable[[list[Path]], bool]) -> None:
    with suppress(OSError):
        for folder in [*(cache_root() / area).iterdir()]:
            if folder.is_dir() and is_due(_sources(folder)):
                lock = folder.with_suffix(".lock")
                with suppress(OSError), locked(lock, wait=False):  # It may be in use.
                    if is_due(_sources(folder)):
                        shutil.rmtree(folder)
                        lock.unlink()
