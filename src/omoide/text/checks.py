"""Putting back what was set aside, and checking a sentence's translation against its source."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from omoide.text.masking import DIRECTIVE, STAND_IN, Aside, Masked
from omoide.text.traced import Traced

Kind = Literal["placeholder", "character", "guess", "number", "dropped", "loop"]

UNREADABLE = "\ufffd"  # an unknown token that nothing explains
SHORTEST_RATIO = 0.45  # of output tokens to source tokens, for sources of…
CHECKED_LENGTH = 12  # …at least this many

_LOOP = re.compile(r"(\S.{0,119}?)(?:\s*\1){3,}", re.DOTALL)
_NUMBER = re.compile(r"\d+")
_GROUPING = re.compile(r"(?<=\d)[.,' \u00a0\u202f](?=\d{3}\b)")


@dataclass(frozen=True, slots=True)
class Fault:
    kind: Kind
    message: str


@dataclass(frozen=True, slots=True)
class Checked:
    output: Traced
    faults: tuple[Fault, ...] = ()

    @classmethod
    def join(cls, parts: "list[Checked]") -> "Checked":
        faults = tuple(fault for part in parts for fault in part.faults)
        return cls(Traced.join(part.output for part in parts), faults)

    def has(self, *kinds: Kind) -> bool:
        return any(fault.kind in kinds for fault in self.faults)


@dataclass(frozen=True, slots=True)
class Attempt:
    """A sentence as it went into the model and as it came out."""

    source: Masked
    unknown: list[str]  # the source's texts that have no token
    output: Traced
    guessed: list[str]  # words of the output with an uncertain first letter
    source_tokens: int
    output_tokens: int
    ran_out: bool  # It reached the length limit.


def check(attempt: Attempt) -> Checked:
    source, output = attempt.source.text, attempt.output.strip()
    faults: list[Fault] = []

    def fault(kind: Kind, message: str) -> None:
        faults.append(Fault(kind, message))

    # A row of zeros or dashes is a loop only if it never ended.
    loops = [
        loop
        for loop in _LOOP.finditer(output.text)
        if len(loop[0]) >= 12 and (attempt.ran_out or any(map(str.isalpha, loop[1])))
    ]
    if loops and not any(len(m[0]) >= 8 for m in _LOOP.finditer(source)):
        fault("loop", f"The model repeated “{loops[0][1].strip()}”; the repeats were cut.")
        for loop in reversed(loops):
            output = output.replace(loop.end(1), loop.end(), "")
    elif attempt.ran_out:
        fault("loop", "The translation reached its length limit and may be cut off.")
    shortest = SHORTEST_RATIO * attempt.source_tokens
    if not output.text or (
        attempt.source_tokens >= CHECKED_LENGTH and attempt.output_tokens < shortest
    ):
        fault("dropped", "The translation is much shorter than its source; text may be missing.")

    if UNREADABLE in output.text:
        fault(
            "character", f"The model wrote a character that it cannot spell, shown as {UNREADABLE}."
        )
    for word in attempt.guessed:
        fault("guess", f"The model cannot spell the first letter of “{word}”, which is a guess.")
    for text in map(str.strip, attempt.unknown):
        if any(map(str.isalpha, text)) and text not in output.text:
            fault("character", f"“{text}” is missing from the translation.")
    for number in _missing_numbers(source, output.text):
        fault("number", f"The number {number} is missing from the translation.")
    given, taken = (Counter(_NUMBER.findall(STAND_IN.sub("", t))) for t in (source, output.text))
    for number in (taken - given).keys() & given.keys():
        fault("number", f"The number {number} is repeated in the translation.")
    wanted, written = (Counter(DIRECTIVE.findall(text)) for text in (source, output.text))
    for directive in wanted - written:
        fault("placeholder", f"The placeholder {directive} is missing from the translation.")
    for directive in written - wanted:
        fault("placeholder", f"The translation has a {directive} that its source does not.")

    if "…" in source and "..." not in source:  # Tokenizers spell it out.
        for dots in reversed(list(re.finditer(r"\.\.\.", output.text))):
            output = output.replace(*dots.span(), "…")
    restored = restore(attempt.source, output.by_words())
    return Checked(restored.output, (*faults, *restored.faults))


def _missing_numbers(source: str, output: str) -> list[str]:
    """Thousands may be grouped in another way, and leading zeros may come and go."""
    source, output = STAND_IN.sub("", source), STAND_IN.sub("", output)
    present = {
        n.lstrip("0") for t in (output, _GROUPING.sub("", output)) for n in _NUMBER.findall(t)
    }
    missing = [
        [number for number in _NUMBER.findall(text) if number.lstrip("0") not in present]
        for text in (_GROUPING.sub("", source), source)
    ]
    fewest = min(missing, key=len)
    return list(dict.fromkeys(fewest))


def restore(source: Masked, output: Traced) -> Checked:
    """Replace the stand-ins. Each text comes back exactly once, whatever the model did."""
    faults = []
    unused = {str(number): aside for number, aside in enumerate(source.asides, 1)}
    edits: list[tuple[int, int, Aside | None]] = []
    for match in STAND_IN.finditer(output.text):
        edits.append((*match.span(), unused.pop(match[1], None)))
        if edits[-1][2] is None:
            faults.append(Fault("placeholder", "A placeholder that the source lacks was removed."))
    gaps = [0, *(gap.start() for gap in re.finditer(" ", output.text)), len(output.text)]
    for aside in unused.values():
        gap = min(gaps, key=lambda gap: abs(gap - aside.place * len(output.text)))
        edits.append((gap, gap, aside))
        faults.append(
            Fault(
                "placeholder", f"The model lost {aside.text}, which was put back; check its place."
            )
        )

    for start, end, edit in sorted(edits, key=lambda edit: edit[:2])[::-1]:
        text = edit.text if edit else ""
        if edit and start == end:
            text = f" {text}" if start else f"{text} "
        elif (edit is None or edit.joins_left) and output.text[:start].endswith(" "):
            start -= 1
        if edit and edit.joins_right and output.text.startswith(" ", end):
            end += 1
        output = output.replace(start, end, text)
    return Checked(output.strip(), tuple(faults))
