"""Using an entry for a text that differs from its source only in how placeholders are spelt."""

from collections.abc import Callable

from omoide.core.entries import Entry
from omoide.text.segmentation.words import canonical
from omoide.text.syntax.accelerators import pair_without_accelerators
from omoide.text.syntax.placeholders import find_placeholders, identities, replaced
from omoide.text.syntax.validity import mismatches


def respelt(entry: Entry, text: str, fold: Callable[[str], str] = str) -> str | None:
    """The entry's target with the text's placeholders and no accelerator, if all else is equal.

    `fold` removes further differences, such as those of case.
    """
    source, target = pair_without_accelerators(entry.source, entry.target)
    source, target, text = canonical(source), target.strip(), canonical(text)
    old, new = find_placeholders(source), find_placeholders(text)
    theirs, own = replaced(source, old, ["\0"] * len(old)), replaced(text, new, ["\0"] * len(new))
    if fold(theirs) != fold(own):
        return None
    if any(each.role == "choice" for each in (*old, *new)):
        return None
    if [each.text for each in old] == [each.text for each in new]:
        return None if mismatches(text, target) else target
    spellings: dict[str, list[str]] = {}
    for name, each in zip(identities(old), new, strict=True):
        spellings.setdefault(name, []).append(each.text)
    found = find_placeholders(target)
    names = identities(found)
    if sorted(names) != sorted(identities(old)):
        return None
    result = replaced(target, found, [spellings[name].pop(0) for name in names])
    unnumbered = [each.text for each in new if each.role == "ordered"]
    # Two alike would pass any check, even where the target has swapped them.
    moved = len(unnumbered) > 1 and names != identities(old)
    return None if moved or mismatches(text, result) else result
