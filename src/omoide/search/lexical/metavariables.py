"""How some memories word the metavariables of their sources, such as `<file>`."""

from collections import ChainMap, Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from omoide.core.entries import Entry
from omoide.memory.memory import Memory
from omoide.text.syntax.metavariables import BRACKETED, counterparts


class Wording(NamedTuple):
    text: str  # with its brackets
    entry: Entry


class Metavariables:
    """The wordings in the memories. They need a scan, since the index takes all for one word."""

    def __init__(self, memories: Sequence[Memory]) -> None:
        self._usual: dict[str, Wording] = {}
        for memory in reversed(memories):
            self._usual |= _commonest(_entries_with_brackets(memory))

    def wordings(self, close: Sequence[Entry]) -> Mapping[str, Wording]:
        """For each metavariable, that of the closest entry that has it, or else the commonest."""
        closest = {
            old: Wording(new, entry)
            for entry in reversed(close)
            for old, new in counterparts(entry.source, entry.target).items()
        }
        return ChainMap(closest, self._usual)

    def are_translated(self, close: Sequence[Entry]) -> bool:
        """Whether most of those in the close entries are, or, if these have none, most of all."""
        wordings = _commonest(close) or self._usual
        changed = [old != new.text for old, new in wordings.items() if is_plain_word(old)]
        return 2 * sum(changed) > len(changed)

    def are_capitalised(self) -> bool:
        """Whether most words gain a capital in translation, as German nouns do."""
        pairs = [(old, new.text) for old, new in self._usual.items() if is_plain_word(old)]
        capitals = [new[1].isupper() for old, new in pairs if old != new]
        return 2 * sum(capitals) > len(capitals)


def is_plain_word(metavariable: str) -> bool:
    """Unlike `<n>`, `<int64_t>`, `<Enter>` or `<URL>`, which translators tend to keep."""
    word = metavariable[1:-1]
    return len(word) > 2 and word.replace("-", "").isalpha() and word.islower()


def _entries_with_brackets(memory: Memory) -> Iterator[Entry]:
    for page in memory.sources_between(0, memory.revision().last_id):
        yield from memory.get(id for id, source in page if BRACKETED.search(source))


def _commonest(entries: Iterable[Entry]) -> dict[str, Wording]:
    """Of wordings that are equally common, the last wins."""
    counts, found = Counter[tuple[str, str]](), dict[str, Wording]()
    for entry in entries:
        for old, new in counterparts(entry.source, entry.target).items():
            counts[old, new] += 1
            if old not in found or counts[old, new] >= counts[old, found[old].text]:
                found[old] = Wording(new, entry)
    return found
