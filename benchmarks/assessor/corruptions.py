"""Reference translations that are made wrong on purpose.

Without them, a person's translation would be the only text that the model finds unlikely, and the
assessor would learn to trust whatever is unlikely.
"""

import random
from collections.abc import Sequence

from omoide.methods.translation.assessor.features import words_of

CONTENT_LETTERS = 6  # A word of so many nearly always matters.


def corrupted(source: str, reference: str, others: Sequence[str], rng: random.Random) -> str | None:
    """The reference with a word replaced or dropped, or cut short, or one of the other texts."""
    found, known = words_of(reference), f"{source} {reference}".lower()
    if not found:
        return None
    letters = min(CONTENT_LETTERS, max(len(each[0]) for each in found))
    word = rng.choice([each for each in found if len(each[0]) >= letters])
    before, after = reference[: word.start()], reference[word.end() :]
    unrelated = [
        each[0]
        for text in others
        for each in words_of(text)
        if len(each[0]) >= CONTENT_LETTERS and each[0][:4].lower() not in known
    ]
    alike = [each for each in unrelated if each[0].isupper() == word[0][0].isupper()]
    choices = [before + rng.choice(alike) + after] * 3 if alike else []
    if len(found) > 1:
        choices.append(" ".join((before + after).split()))
    if word is not found[0]:
        choices.append(before.strip())
    if whole := [text for text in others if any(each in text for each in unrelated)]:
        choices.append(min(whole, key=lambda text: abs(len(text) - len(reference))))
    return rng.choice(choices) if choices else None
