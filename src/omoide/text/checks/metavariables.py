"""Repairing an output that has an entry's metavariable in the place of a mask token."""

from omoide.text.checks.masking import MASK_TOKEN, Masked
from omoide.text.syntax.metavariables import BRACKETED, find_metavariables
from omoide.text.traced import Traced


def with_masked_metavariables(source: Masked, output: Traced) -> Traced:
    """An entry that translates `<file>` has `<Datei>` where its source has `%1`. Mask that too."""
    written = [each for each in BRACKETED.finditer(output.text) if each[0] not in source.text]
    if not written:
        return output
    present = set(MASK_TOKEN.findall(output.text))
    missing = [
        number
        for number, span in enumerate(source.spans, 1)
        if str(number) not in present and find_metavariables(span.text)
    ]
    if len(missing) == len(written):
        for number, each in reversed(list(zip(missing, written, strict=True))):
            output = output.replace(*each.span(), f"%{number}")
    return output
