"""Whose a text is and which source it translates, judged by what the lock recorded of it."""

from dataclasses import replace

from omoide.formats.lock.records import Record, digest


def attributed(
    record: Record | None, key: str, source: str, text: str | None, source_is_newer: bool
) -> Record:
    """The record that is true of a text now. It is stale if its source is not `source`.

    `source_is_newer` tells whether the source's file was saved after the translation's.
    """
    if text is None:
        return Record(key, source, None, "nobody", record.previous if record else None)
    found = digest(text)
    if record and record.digest == found:
        return replace(record, key=key)
    # One who rewrites a person's text as its source changes is following that change.
    if record is None or record.source == source or record.by == "person":
        return Record(key, source, found, "person")
    # But omoide's own text awaited review, so the edit may well be for the old source.
    if source_is_newer:
        return Record(key, record.source, found, "person")
    doubt = f"The translation was edited, but perhaps for the earlier source “{record.source}”."
    return Record(key, source, found, "person", warnings=(doubt,))
