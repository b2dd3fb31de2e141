"""Words, as matching and provenance count them."""

import re
import unicodedata

# Scripts without spaces (Thai, Lao, Burmese, Khmer, kana, Han) count a character as a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
# Combining marks, among them the vowel signs of India's scripts, are not \w.
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
WORD = re.compile(rf"(?:[^\W{_UNSPACED}]+|[{_MARKS}]+)+|\S")


def canonical(text: str) -> str:
    """A source as exact matching sees it."""
    return unicodedata.normalize("NFC", text.strip())


def words(text: str) -> list[str]:
    """A text's words and punctuation marks, without case."""
    return WORD.findall(canonical(text).lower())
