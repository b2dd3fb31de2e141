"""The texts that kNN keys and vectors are made from, and the digests that identify them."""

import hashlib

from omoide.core.entries import Entry
from omoide.text.checks import masking
from omoide.text.syntax.accelerators import without_accelerator


def sides(entry: Entry) -> tuple[str, ...]:
    """A pair's source and target, or else a passage's title and text as one."""
    if entry.target:
        return without_accelerator(entry.source), without_accelerator(entry.target)
    return (f"{entry.context}\n{entry.text}" if entry.context else entry.text,)


def document(entry: Entry) -> str:
    """All of an entry's text, as search reads it."""
    return "\n".join(sides(entry))


def text_digest(text: str) -> int:
    """The digest that identifies a text in a key log."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def pair_digest(entry: Entry, raw: bool) -> int:
    """The digest that identifies a pair in a key file, masked or `raw`."""
    reading = "raw" if raw else masking.VERSION
    return text_digest(f"{reading} {len(entry.source)} {entry.source}{entry.target}")
