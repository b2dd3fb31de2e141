"""Which pairs of two parallel files a person stands behind, according to the lock."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from omoide.core.entries import Pair, Skipped
from omoide.formats.catalogs.lock_records import FileRecord, Record, digest
from omoide.formats.lock.lock import Lock


def reviewed_only(
    units: Iterable[Pair | Skipped], source: Path, target: Path
) -> Iterator[Pair | Skipped]:
    """Skip machine text, and translations of a source that has changed since."""
    lock = Lock.of(target)
    # The translated file is the first, where a memory is made for the other direction.
    backward = Lock.of(source) if not lock.recorded else None
    is_backward = bool(backward and backward.recorded)
    objection = (
        _objections(backward, target) if backward and is_backward else _objections(lock, source)
    )
    for unit in units:
        if isinstance(unit, Pair):
            sides = (unit.target, unit.source) if is_backward else (unit.source, unit.target)
            unit = Skipped(reason) if (reason := objection(unit.name, *sides)) else unit
        yield unit


def _objections(lock: Lock, source_file: Path) -> Callable[[str | None, str, str], str | None]:
    recorded, attribution = lock.recorded or FileRecord(), lock.attribution(source_file)

    def objection(key: str | None, source: str, text: str) -> str | None:
        found = recorded.find(key, text, ()) if key else _of_line(recorded, source, text)
        if found and key and found.key != key and found.source != source:
            found = None  # Another key merely has the same text.
        record = attribution.of(found, key or "", source, text)
        if not record.is_approved:
            return "untranslated" if record.by == "nobody" else "needs review"
        return None if record.source == source else "outdated"

    return objection if lock.sections else lambda *_: None


def _of_line(recorded: FileRecord, source: str, text: str) -> Record | None:
    """Lines move, so they are known by their text."""
    alike = recorded.with_digest(digest(text))
    return max(
        alike, key=lambda record: (record.source == source, record.is_approved), default=None
    )
