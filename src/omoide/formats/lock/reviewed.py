"""Keeping unreviewed machine text out of an import of parallel files, by means of the lock."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from omoide.core.entries import Pair, Skipped
from omoide.formats.catalogs.lock_records import FileRecord, TextRecord, digest
from omoide.formats.lock.lock import Lock


def reviewed_only(
    units: Iterable[Pair | Skipped], source: Path, target: Path
) -> Iterator[Pair | Skipped]:
    """Skip machine text, and translations of a source that has changed since."""
    lock = Lock.of(target)
    # The translated file is the first, where a memory is made for the other direction.
    backward = Lock.of(source) if not lock.recorded else None
    is_backward = bool(backward and backward.recorded)
    skip_reason = (
        _skip_reasons(backward, target) if backward and is_backward else _skip_reasons(lock, source)
    )
    for unit in units:
        if isinstance(unit, Pair):
            sides = (unit.target, unit.source) if is_backward else (unit.source, unit.target)
            unit = Skipped(reason) if (reason := skip_reason(unit.name, *sides)) else unit
        yield unit


def _skip_reasons(lock: Lock, source_file: Path) -> Callable[[str | None, str, str], str | None]:
    recorded, attribution = lock.recorded or FileRecord(), lock.attribution(source_file)

    def skip_reason(key: str | None, source: str, text: str) -> str | None:
        found = recorded.find(key, text, ()) if key else _of_line(recorded, source, text)
        if found and key and found.key != key and found.source != source:
            found = None  # Another key merely has the same text.
        record = attribution.of(found, key or "", source, text)
        if not record.is_approved:
            return "untranslated" if record.by == "nobody" else "needs review"
        return None if record.source == source else "outdated"

    return skip_reason if lock.sections else lambda *_: None


def _of_line(recorded: FileRecord, source: str, text: str) -> TextRecord | None:
    """Find a line's record by its text, since its position may have changed."""
    alike = recorded.with_digest(digest(text))
    return max(
        alike, key=lambda record: (record.source == source, record.is_approved), default=None
    )
