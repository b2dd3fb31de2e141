"""Accepting translations as they stand, in a format that has no marks of its own."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from omoide.core.errors import InputError
from omoide.formats.catalogs.opening import open_catalog
from omoide.formats.files import require_file
from omoide.formats.inputs import catalog_format
from omoide.formats.lock.location import NAME as LOCK_NAME
from omoide.formats.lock.records import Record
from omoide.memory.memory import StrPath
from omoide.tasks.fill.checks import existing_faults
from omoide.tasks.fill.output import Output
from omoide.tasks.fill.provenance import Provenance


def approve(file: StrPath, keys: Collection[str] = ()) -> int:
    """Record that a person has reviewed texts of a file. Returns how many units that changed.

    Args:
        file: A JSON, ARB, Android, HTML or text file that omoide has filled.
        keys: The units to approve; by default, all that await review. In HTML and text, a key is
            the one that the lock shows.
    """
    path = Path(file)
    require_file(path)
    if catalog_format(path) in ("PO", "XLIFF", "SDLXLIFF"):
        raise InputError(f"{path} has its own marks for review; change them in your editor.")
    output = Output.of(path, uses_lock=True)
    lock, recorded = output.lock, output.recorded
    if not (lock and recorded):
        raise InputError(f"{LOCK_NAME} does not record {path}, so all of it counts as a person's.")
    if not (lock.source_file and lock.source_file.is_file()):
        raise InputError(f"The source of {path} is not known; fill it from its source first.")
    catalog = open_catalog(lock.source_file, path, recorded)
    units = catalog.units(recorded.languages[1] or "")
    provenance = Provenance(catalog, units, recorded, output.is_older_than(lock.source_file))
    wanted = {*keys}
    if unknown := wanted - {n for u in units for f in u.forms for n in (u.key, f.held_key)}:
        raise InputError(f"{path} has no unit {min(unknown)!r}; {LOCK_NAME} lists the keys.")
    approved: dict[str, Record] = {}
    count = 0
    for unit in units:
        forms = [f for f in unit.forms if not wanted or wanted & {unit.key, f.held_key}]
        before = len(approved)
        for form in forms:
            record = provenance.records[form]
            is_stale = provenance.is_stale(form)
            # A stale text is approved only by name: its reviewer may not have seen the change.
            if form.translation is None or (not wanted and (is_stale or record.by == "nobody")):
                continue
            if record.is_approved and not is_stale:
                continue
            if faults := existing_faults(unit, form):
                raise InputError(f"{path}, {form.held_key}: {faults[0][:-1]}; mend it first.")
            approved[form.held_key] = Record(form.held_key, form.source, record.digest, "person")
        count += len(approved) > before
    others = (record for record in recorded.records if record.key not in approved)
    lock.save(replace(recorded, records=(*others, *approved.values())))
    return count
