"""The orders in which a translation may have its mask tokens, and unmasking.

Unnumbered arguments keep their order. Tags keep their nesting, and arguments stay between the tags
that enclose them. Everything else may move.
"""

import os
import re
from collections.abc import Sequence
from itertools import pairwise

from omoide.text.checks.masking import MASK_TOKEN, Masked, MaskedSpan, has_words
from omoide.text.syntax.placeholders import arguments_in, escaped
from omoide.text.traced import Traced

REORDERED = "The placeholders were put back in their order; check their places."

Scope = tuple[int, ...]  # the open tags around a place; an unpaired tag changes the last number


class AllowedOrders:
    """The valid orders of one sentence's mask tokens, which are numbered from 1."""

    def __init__(self, source: Masked) -> None:
        self.numbers = range(1, len(source.spans) + 1)
        self._ordered: list[int] = []
        self._scopes: dict[int, tuple[Scope, Scope]] = {}  # before and after; literals have none
        self._enclosing: set[int] = set()  # opening tags that words must follow
        paired = _paired_tags(source.spans)
        scope: Scope = (0,)
        following = MASK_TOKEN.split(source.text)[2::2]
        for number, (span, text) in enumerate(zip(source.spans, following, strict=True), 1):
            before = scope
            for part in span.parts:
                if part.role == "close" and part.start in paired:
                    scope = scope[:-1]
                elif part.role in ("open", "close"):  # Nothing may cross an unpaired one.
                    scope = (*scope, part.end) if part.start in paired else (*scope[:-1], -part.end)
            arguments = [argument for part in span.parts for argument in arguments_in(part)]
            if any(each.role == "ordered" for each in arguments) or span.text.strip() in "{{}}":
                self._ordered.append(number)
            if any(part.role != "literal" for part in span.parts):
                self._scopes[number] = before, scope
            if span.parts[-1].role == "open" and has_words(text):
                self._enclosing.add(number)

    def next_after(self, used: Sequence[int]) -> list[int]:
        """The mask tokens that may come next, after those in `used`."""
        unused = [number for number in self.numbers if number not in used]
        first = next((number for number in self._ordered if number in unused), None)
        scope = next((self._scopes[n][1] for n in reversed(used) if n in self._scopes), (0,))
        waiting = [n for n in unused if n in self._scopes and self._scopes[n][0] == scope]

        def fits(number: int) -> bool:
            if number not in self._scopes:
                return True
            stays = self._scopes[number][1][: len(scope)] == scope
            return number in waiting and (stays or len(waiting) == 1)

        return [n for n in unused if (n == first or n not in self._ordered) and fits(n)]

    def allows(self, order: Sequence[int]) -> bool:
        if list(order) == list(self.numbers):
            return True
        return all(n in self.next_after(order[:place]) for place, n in enumerate(order))

    def leaves_tags_empty(self, first: int, between: str, second: int) -> bool:
        """Whether two adjacent mask tokens are tags that have lost the words between them."""
        if first not in self._enclosing or has_words(between) or second not in self._scopes:
            return False
        before, after = self._scopes[second]
        return second == first + 1 and after[: len(before)] != before


def _paired_tags(spans: Sequence[MaskedSpan]) -> set[int]:
    """The offsets of the tags whose partner is in the same sentence."""
    paired, opened = set(), []
    for part in (part for span in spans for part in span.parts):
        if part.role == "open":
            opened.append(part)
        elif part.role == "close" and opened and opened[-1].name == part.name:
            paired |= {opened.pop().start, part.start}
        elif part.role == "close":
            opened.clear()
    return paired


def restore(source: Masked, output: Traced) -> tuple[Traced, list[str]]:
    """Unmask a model's output, and list the repairs that this needed.

    Whatever the model wrote, each masked span comes back exactly once, in an allowed order.
    """
    repairs = []
    unused = {str(number): number for number in range(1, len(source.spans) + 1)}
    edits = [(*m.span(), unused.pop(m[1], 0)) for m in MASK_TOKEN.finditer(output.text)]
    if not all(number for *_, number in edits):
        repairs.append("A placeholder that the source lacks was removed.")
    gaps = [0, *(gap.start() for gap in re.finditer(" ", output.text)), len(output.text)]
    for number in unused.values():
        span = source.spans[number - 1]
        gap = min(gaps, key=lambda gap: abs(gap - span.place * len(output.text)))
        edits.append((gap, gap, number))
        repairs.append(f"The model lost {span.text}, which was put back; check its place.")
    edits.sort()

    orders = AllowedOrders(source)
    kept = [edit for edit in edits if edit[2]]
    if not orders.allows([number for *_, number in kept]):
        numbers = iter(orders.numbers)
        edits = [(start, end, number and next(numbers)) for start, end, number in edits]
        repairs.append(REORDERED)
    elif any(
        orders.leaves_tags_empty(a[2], output.text[a[1] : b[0]], b[2]) for a, b in pairwise(kept)
    ):
        repairs.append("A pair of tags has lost the words between them; check their places.")

    for start, end, number in reversed(edits):
        output = _put_back(output, start, end, source.spans[number - 1] if number else None)
    return output.strip(), repairs


def _put_back(output: Traced, start: int, end: int, span: MaskedSpan | None) -> Traced:
    before, after = output.text[:start], output.text[end:]
    if span is None:
        return output.replace(start - before.endswith(" "), end, "")
    text = span.text
    if start == end and not (span.joins_left and start):
        text = f" {text}" if start else f"{text} "
        before = ""
    if span.joins_left and before.endswith(" "):
        start -= 1
    # Models take an opening tag for a name, and write it into a compound.
    joints = (" ", "-") if span.parts[-1].role == "open" else (" ",)
    if span.joins_right and after.startswith(joints):
        end += 1
    if (safe := escaped(before, text)) != before:
        kept = len(os.path.commonprefix([before, safe]))  # noqa: RUF071 (These are not paths.)
        start, text = kept, safe[kept:] + text
    return output.replace(start, end, text)
