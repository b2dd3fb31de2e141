"""The style of a stack of memories, from a sample of each that follows its changes."""

import logging
from collections import Counter
from collections.abc import Sequence
from functools import partial

from omoide.core.entries import Entry
from omoide.core.option_names import Message
from omoide.memory.memory import Memory
from omoide.memory.stack import Current
from omoide.tasks.translate.options import TranslationOptions
from omoide.text.style.address.languages import Formality
from omoide.text.style.style import Style, address_of, observe
from omoide.text.style.typography import Observation

RUNS = 32  # at most, spread over a memory, since one import may differ from the next
RUN_LENGTH = 64  # entries


class MemoryStyle:
    """Gives the style that the memories have now."""

    def __init__(self, memories: Sequence[Memory], options: TranslationOptions) -> None:
        self._options, self._languages = options, options.languages
        if options.formality and (limit := formality_limit(options)):
            logging.getLogger(__name__).warning(Message(f"‹formality› {limit}."))
        self._counts = [Current([each], partial(self._count, each, {})) for each in memories]

    def __call__(self, formality: Formality | None) -> Style:
        """A `formality` replaces that of the options."""
        options = self._options
        if options.raw or not options.writes_text:
            return Style()
        counts = [each() for each in self._counts]
        return Style.of(self._languages, counts, formality or options.formality)

    def _count(self, memory: Memory, known: dict[Entry, set[Observation]]) -> Counter[Observation]:
        """`known` spares most of the work after a small change."""
        read = partial(observe, self._languages)
        found = {e: known[e] if e in known else read(e.source, e.target) for e in _sample(memory)}
        known.clear()
        known |= found
        return Counter(each for observations in found.values() for each in observations)


def _sample(memory: Memory) -> set[Entry]:
    """All of a small memory. The stride is a power of two, so the runs stay put as it grows."""
    last = memory.revision().last_id
    stride = max(RUN_LENGTH, 1 << (last // RUNS).bit_length())
    ends = range(stride, last + stride, stride)
    return {entry for end in ends for entry in memory.entries_before(end + 1, RUN_LENGTH)}


def formality_limit(options: TranslationOptions) -> str | None:
    """Why a formality cannot be met in full, if it cannot, as a sentence without its subject."""
    source, target = options.languages
    address = address_of(options.languages)
    if options.raw or not options.writes_text:
        return "has no effect on raw output, or on a method that only looks entries up"
    if address is None:
        return f"has no effect, since omoide does not know the forms of address of {target}"
    if not address.rewriters or not (source or "en").startswith("en"):
        return "only warns of wrong pronouns here; it rewrites only English→German and French"
    return None
