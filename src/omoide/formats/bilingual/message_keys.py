"""Recognising files that have a key, such as `menu.file.open`, in place of each source text."""

import re
from collections.abc import Iterable
from itertools import islice

SAMPLED_UNITS = 200

# menu.file.open, BTN_SAVE, errors:404 and saveButton, but neither "iPhone" nor GTK's "Pre_ferences"
_KEY = re.compile(
    r"(?![A-Z][a-z]*+_[a-z]++$)"
    r"[A-Za-z_][A-Za-z0-9-]++(?:(?:[._]++|::?)[A-Za-z0-9][A-Za-z0-9-]*+)++"
    r"|[a-z]{2,}+(?:[A-Z][a-z0-9]++)++"
)
_HYPHENATED = re.compile(r"[a-z][a-z0-9]*+(?:-[a-z0-9]++)++")
_FEW_UNITS = 5  # Among fewer, "read-only" is more likely a word than a key.


def look_like_keys(units: Iterable[tuple[str, str]]) -> bool:
    """Tell whether most of the first sources are keys, given (source, target or "") pairs."""
    sample = [(source.strip(), target.strip()) for source, target in islice(units, SAMPLED_UNITS)]
    shapes = [_KEY, _HYPHENATED] if len(sample) >= _FEW_UNITS else [_KEY]
    keys = sum(
        any(shape.fullmatch(source) for shape in shapes) and not _is_name(source, target)
        for source, target in sample
    )
    return 2 * keys > len(sample)


def _is_name(source: str, target: str) -> bool:
    """Tell a name from a key: "Node.js" recurs in its target, and "README.txt" keeps its shape."""
    return source.casefold() in target.casefold() or bool(_KEY.fullmatch(target))
