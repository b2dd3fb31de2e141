"""Keeps the words of an entry from overriding those of the input.

Near a twin, kNN-MT copies the entry even where the two differ: beside the entry "more shorter" →
"shorter", the input "more longer" becomes "shorter". So an edit that comes from an entry must be
one that the entry made itself, or one that the model also makes alone.
"""

import re
from collections.abc import Sequence

from omoide.core.entries import Entry
from omoide.text.edits import Change, EditKind, applied, changes, replacements
from omoide.text.traced import Traced


def ungrounded(source: str, output: Traced) -> list[Change]:
    """The edits that come from an entry, though none of the output's entries made them."""
    own = changes(source, output.text)
    written = {word for change in own for word in change.kind[1].split()}
    made = {kind for entry in output.entries() for kind in _licensed(entry, written)}
    made |= {("", ","), ("", ".")}  # They override nothing.
    return [c for c in own if c.kind not in made and any(_origins(c, output))]


def grounded(source: str, output: Traced, plain: str) -> str:
    """The output without its ungrounded edits. `plain` is the model's own correction.

    In the place of each come the entries' corrections of the same words, or else the model's edits.
    """
    own = changes(source, plain)
    agreed = {(change.start, change.kind) for change in own}
    rejected = [c for c in ungrounded(source, output) if (c.start, c.kind) not in agreed]
    if not rejected:
        return output.text
    # Each edit, with the version of the sentence that has it.
    kept = [(c, output.text) for c in changes(source, output.text) if c not in rejected]
    for change in rejected:
        models = [(c, plain) for c in own if c.start <= change.end and change.start <= c.end]
        for edit, version in _entries_edits(source, change, output) or models:
            if not any(_overlap(edit, other) for other, _ in kept):
                kept.append((edit, version))
    made = sorted(each for edit, version in kept for each in replacements(source, version, [edit]))
    return applied(source, made)


def _origins(change: Change, output: Traced) -> Sequence[Entry | None]:
    """Those of an edit's words or, for a deletion, of the words on either side."""
    first, last = change.first, change.last
    return output.origins[first:last] or output.origins[max(first - 2, 0) : first + 1]


def _licensed(entry: Entry, written: set[str]) -> list[EditKind]:
    """An entry's edits. Where it moved a word, the deletion counts only with the insertion."""
    kinds = [change.kind for change in changes(entry.source, entry.target)]
    owed = {word for _, new in kinds for word in new.split()} - written
    return [(old, new) for old, new in kinds if new or owed.isdisjoint(old.split())]


def _entries_edits(source: str, rejected: Change, output: Traced) -> list[tuple[Change, str]]:
    """The corrections that the entries made to words which a rejected edit had replaced."""
    versions = [
        source[: found.start()] + entry.target[made.first : made.last] + source[found.end() :]
        for entry in filter(None, dict.fromkeys(output.origins[rejected.first : rejected.last]))
        for made in changes(entry.source, entry.target)
        if (old := re.escape(entry.source[made.start : made.end]))
        and (found := re.compile(rf"\b{old}\b").search(source, rejected.start, rejected.end))
    ]
    tidied = (re.sub("  +", " ", each).strip() for each in versions)
    return [(change, version) for version in tidied for change in changes(source, version)]


def _overlap(one: Change, other: Change) -> bool:
    return one.start == other.start or (one.start < other.end and other.start < one.end)
