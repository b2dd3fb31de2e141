"""Validating a text that a caller passes."""

from omoide.core.errors import InputError

LONGEST_TEXT = 1_000_000  # characters


def require_text(text: str, longest: int | None = LONGEST_TEXT) -> str:
    if not isinstance(text, str):
        raise InputError(f"A text is a {type(text).__name__}; pass a string.")
    if longest and len(text) > longest:
        raise InputError(f"A text has over {longest:,} characters; pass it in paragraphs.")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError("A text is not valid Unicode; pass it as UTF-8.") from None
    return text
