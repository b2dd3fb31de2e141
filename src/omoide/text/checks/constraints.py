"""What a translation must hold, in a form that can judge it while it is being written."""

import functools
import math
import re
from collections import Counter
from collections.abc import Sequence

from omoide.text.checks.glossary import Term
from omoide.text.checks.literals import DIGITS
from omoide.text.checks.masking import Masked, prose_of
from omoide.text.checks.negation import Polarity
from omoide.text.checks.placeholder_order import Arrangement

# In nats. The first keeps paths that have placed more in the beam; the second lets a path end
# without a stand-in only where no place for it is at all likely.
OWED = 2.0
ABANDONED = 12.0

_SYNTAX = "%{}<>$&\\`~_"
_EVENT = re.compile(rf"%(\d+|\Z)|(\d+)|[{re.escape(_SYNTAX)}]")


class Demands:
    def __init__(
        self, source: Masked, terms: Sequence[Term] = (), polarity: Polarity | None = None
    ) -> None:
        prose = prose_of(source.text)
        self._arrangement = Arrangement(source)
        self._next_after = functools.cache(self._arrangement.next_after)
        self._allowance = Counter([*DIGITS.findall(prose), *(c for c in prose if c in _SYNTAX)])
        self._source, self._terms = prose, terms
        self._is_reversed = None
        if polarity:
            is_negated = polarity.is_lost(prose, "")
            self._is_reversed = polarity.is_lost if is_negated else polarity.is_added

    def cost(self, text: str, is_whole: bool) -> float:
        """Of all that a text still owes; infinite if it has broken a rule."""
        arrangement, left = self._arrangement, dict(self._allowance)
        used: list[int] = []
        last_end = 0
        for event in _EVENT.finditer(text):
            may_grow = not is_whole and event.end() == len(text)
            if event[1] is not None:
                between = text[last_end : event.start()]
                fitting = [
                    number
                    for number in self._next_after(tuple(used))
                    if (str(number).startswith(event[1]) if may_grow else str(number) == event[1])
                    and not (used and arrangement.leaves_empty(used[-1], between, number))
                ]
                if fitting:
                    used.append(fitting[0])
                    last_end = event.end()
                    continue
            found = event[0]
            if may_grow and event[2]:
                found = min(
                    (run for run, n in left.items() if n and run.startswith(found)), default=found
                )
            if not left.get(found):
                return math.inf
            left[found] -= 1
        owed = len(arrangement.numbers) - len(used) + sum(n for r, n in left.items() if r.isdigit())
        owed += sum(not term.is_in(text) for term in self._terms)
        if self._is_reversed:
            owed += self._is_reversed(self._source, text)
        return owed * (ABANDONED if is_whole else OWED)
