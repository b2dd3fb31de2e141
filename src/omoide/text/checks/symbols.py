"""Finding lost symbols, which may be the syntax of a message format that omoide does not know."""

import re
from itertools import islice

from omoide.text.syntax.placeholders import covered

MOST_RUNS = 50  # that are looked for, so that time stays linear

_RUN = re.compile(r"[*|@#$^~=+\\\[\]{}<>_`&%]+")
# Alone, these are access keys and quotes, or stand for words, as in "R&D", "#3" and "50%".
_ORDINARY = frozenset("#~+<>_&%`")


def lost_symbols(source: str, output: str) -> list[str]:
    """The runs of symbols, outside the source's placeholders, that the output lacks."""
    if not _RUN.search(source):
        return []
    runs = dict.fromkeys(run for run in _RUN.findall(covered(source, " ")) if run not in _ORDINARY)
    return [run for run in islice(runs, MOST_RUNS) if run not in output]
