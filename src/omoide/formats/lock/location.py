"""Finding the lock of a translated file, or the place for a new one."""

import os
import re
import stat
from pathlib import Path

from omoide.formats.catalogs.names import folder_language

NAME = "omoide.lock"

_PROJECT_MARKERS = "omoide.toml", ".git"
# Builds compile, load or publish every file in these.
_RESOURCE_FOLDER = re.compile(
    r"res|values(-.+)?|_?locales?|i18n|l10n|langs?|languages|translations|messages|lc_messages"
    r"|assets|resources|public|static|.+\.lproj",
    re.IGNORECASE,
)


def locks_above(file: Path) -> list[Path]:
    """The locks in the folders around a file, nearest first."""
    return [folder / NAME for folder in file.parents if os.path.isfile(folder / NAME)]  # noqa: PTH113


def lock_for_new(file: Path) -> Path:
    """Choose the lock for a file that no lock records yet."""
    root = next(filter(_is_project, file.parents), None)
    for lock in locks_above(file):
        if lock.is_relative_to(root) if root else not _is_shared(lock.parent):
            return lock
    return (root or _outside_resources(file)) / NAME


def _is_project(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in _PROJECT_MARKERS)


def _is_shared(folder: Path) -> bool:
    """A lock in the home folder or in /tmp must not collect every project below it."""
    return folder in (Path.home(), folder.parent) or bool(folder.stat().st_mode & stat.S_ISVTX)


def _outside_resources(file: Path) -> Path:
    def is_resource(folder: Path) -> bool:
        is_named = _RESOURCE_FOLDER.fullmatch(folder.name) or folder_language(folder)
        return not folder.exists() or (bool(is_named) and os.access(folder.parent, os.W_OK))

    return next((folder for folder in file.parents if not is_resource(folder)), file.parent)
