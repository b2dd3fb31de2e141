"""Turning a checked output into the result that a caller gets."""

from dataclasses import replace

from omoide.core.results import Candidate, Match, Translation
from omoide.text.checks.faults import Checked, Fault, with_terms_checked
from omoide.text.checks.glossary import Glossary
from omoide.text.syntax.validity import mismatches

HIGHEST_ESTIMATE = 0.99  # Only an exact match has 1, also when it is shown with two digits.


def checked_as_a_whole(source: str, whole: Checked, glossary: Glossary | None) -> Checked:
    """Check the assembled text too, since what the memory holds may be wrong."""
    broken = (Fault("placeholder", each) for each in mismatches(source, whole.output.text))
    return with_terms_checked(glossary, source, whole).with_faults(broken)


def candidate_of(source: str, whole: Checked, match: Match | None) -> Candidate:
    output, warnings = whole.output, tuple(fault.message for fault in whole.faults)
    is_exact = match and match.score == 1 and match.target.strip() == output.text.strip()
    is_blank = not (source.strip() or output.text.strip())
    highest = 1.0 if (is_exact or is_blank) and not warnings else HIGHEST_ESTIMATE
    confidence = round(min(whole.confidence, highest), 4)
    return Candidate(output.text, whole.score, output.spans(), warnings, confidence)


def withheld_under(least: float, translation: Translation) -> Translation:
    """Leave a text untranslated if its confidence is under `least`. Its `text` is then empty."""
    if translation.confidence >= least or translation.withheld is not None:
        return translation
    return replace(
        translation,
        text="",
        withheld=translation.text,
        warnings=(f"It is left untranslated, since its confidence is under {least:g}.",),
        doubts=tuple(each for each in translation.doubts if each.side == "source"),
        spans=(),
        entries=(),
        nbest=(),
        segments=(),
    )
