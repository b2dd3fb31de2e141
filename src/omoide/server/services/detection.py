"""The language of a text, for clients that do not say."""

from collections.abc import Collection
from functools import cache
from typing import Any

from omoide.text.languages import base

SAMPLE = 2000  # characters
SERVED_ODDS = 50  # A few words fit many languages, and those served are the likelier by far.


def detect(text: str, served: Collection[str]) -> list[tuple[str, float]]:
    """Languages with their probabilities, likeliest first."""
    likely = {base(tag) for tag in served}
    ranked = _identifier().rank(text[:SAMPLE])
    odds = [(code, share * (SERVED_ODDS if code in likely else 1)) for code, share in ranked]
    total = sum(each for _, each in odds)
    return sorted(((code, each / total) for code, each in odds), key=lambda each: -each[1])


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
