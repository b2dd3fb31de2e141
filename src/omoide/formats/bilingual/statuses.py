"""Interpreting the status words that CAT tools give to translations and terms."""

import re
from functools import lru_cache

# By the reason for which the text is skipped.
_UNUSABLE = {
    "deprecated": (
        r"deprecat|supersed|obsolet|forbid|prohibit|banned|blacklist|avoid|not ?recommend"
        r"|(?:do ?not|don t|never) ?use|not allowed|disallow|verboten|veraltet|gesperrt"
        r"|nicht (?:verwenden|erlaubt)|interdit|déconseill|prohibid|vietat|запрещ|禁止|使用禁止"
    ),
    "untranslated": r"untranslated|not ?translated|needs? translat|to ?do\b|unübersetzt",
    "needs review": (
        r"needs?\b|fuzzy|draft|reject|declined|outdated|stale|pending|propos|suggest|wip\b"
        r"|mt\b|nmt\b|machine|(?:auto|pre) ?translat|in (?:review|progress)"
        r"|(?:to|to be|for|under|awaiting) (?:review|check|approv|proofread)|review (?:need|requ)"
        r"|(?:un|not ?|non ?)(?:review|approv|verif|confirm|finish|check|proofread)"
        r"|entwurf|abgelehnt|ungeprüft|zu prüfen|nicht (?:geprüft|freigegeben)|maschinell"
        r"|brouillon|rejeté|à (?:revoir|relire|valider)|borrador|rechazad|pendiente"
    ),
}
_PATTERNS = {reason: re.compile(rf"\b(?:{words})") for reason, words in _UNUSABLE.items()}
_FINISHED = re.compile(
    r"\b(?:translated|reviewed|proofread|approved|accepted|confirmed|verified|validated|final"
    r"|signed ?off|done|completed?|published)\b"
)
_LONGEST = 80


def unusable(status: str) -> str | None:
    """Return the reason to skip a text of this status, or None if there is none."""
    words = _words(status[:_LONGEST])
    return next((reason for reason, pattern in _PATTERNS.items() if pattern.search(words)), None)


def is_finished(status: str) -> bool:
    return not unusable(status) and bool(_FINISHED.search(_words(status[:_LONGEST])))


@lru_cache(maxsize=256)
def _words(status: str) -> str:
    """Normalise NEEDS_REVIEW, needs-review and needsReview to "needs review"."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", status).casefold()
