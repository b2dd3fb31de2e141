"""Scratch folders in the cache. Those that a crashed job leaves are removed by a later one."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from omoide.core.cache import cache_folder, writing_cache

KEPT_DAYS = 14  # since a job last used its folder


def scratch_folder(kind: str, name: str) -> Path:
    folder = cache_folder(kind, name)
    with writing_cache():
        os.utime(folder)
    for other in folder.parent.iterdir():
        with suppress(OSError):
            if other.stat().st_mtime < time.time() - KEPT_DAYS * 24 * 3600:
                shutil.rmtree(other)
    return folder
