"""Which pairs of two parallel files a person stands behind, according to the lock."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from omoide.core.entries import Pair, Skipped
from omoide.formats.lock.attribution import attributed
from omoide.formats.lock.lock import Lock
from omoide.formats.lock.records import FileRecord, Record, digest


def reviewed_only(
    units: Iterable[Pair | Skipped], source: Path, target: Path
) -> Iterator[Pair | Skipped]:
    """Skip machine text, and translations of a source that has changed since."""
    # The translated file is the first, where a memory is made for the other direction.
    forward = Lock.of(target).recorded if target.is_file() else None
    backward = Lock.of(source).recorded if source.is_file() and not forward else None
    for unit in units:
        reason = None
        if forward and isinstance(unit, Pair):
            reason = _objection(forward, unit.name, unit.source, unit.target)
        elif backward and isinstance(unit, Pair):
            reason = _objection(backward, unit.name, unit.target, unit.source)
        yield Skipped(reason) if reason else unit


def _objection(recorded: FileRecord, key: str | None, source: str, text: str) -> str | None:
    found = recorded.find(key, text, ()) if key else _of_line(recorded, source, text)
    if found and key and found.key != key and found.source != source:
        found = None  # Another key merely has the same text.
    record = attributed(found, key or "", source, text, source_is_newer=False)
    if not record.is_approved:
        return "needs review"
    return None if record.source == source else "outdated"


def _of_line(recorded: FileRecord, source: str, text: str) -> Record | None:
    """Lines move, so they are known by their text."""
    alike = recorded.with_digest(digest(text))
    return max(
        alike, key=lambda record: (record.source == source, record.is_approved), default=None
    )
