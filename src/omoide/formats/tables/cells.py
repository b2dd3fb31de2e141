"""Recognising cells that hold a formula's error, a flag or a status."""

import re

from omoide.formats.bilingual.statuses import is_finished, unusable

# In every language, an error is "#" and capitals, and all but a few hold "!", "?" or "/".
_ERROR = re.compile(
    r"#[¡¿]?(?:[^\W\d][\w.]*+(?:/\w+[!?]?|[!?])|NV|SAKNAS|YOK|HIÁNYZIK|NEDOSTUPNÝ|NENÍ_K_DISPOZICI"
    r"|GETTING_DATA|#{4,})"
)
_LIBREOFFICE_ERROR = re.compile(r"(?:Err|Fehler|Error|Errore) ?: ?5\d\d")
_MAY_BE_ERROR = re.compile(r"\s*+(?:#|Err|Fehler)")  # a quick test, since it is made for every row
_YES = {"true", "yes", "y", "1", "x", "✓", "✔", "wahr", "ja", "vrai", "oui", "verdadero", "sí"}
_NO = {"false", "no", "n", "0", "falsch", "nein", "faux", "non", "falso"}
# By the role of a column: the values that keep a row out, and the reason for that.
_FLAGS = {
    "fuzzy": (_YES, "needs review"),
    "approved": (_NO, "needs review"),
    "forbidden": (_YES, "deprecated"),
    "allowed": (_NO, "deprecated"),
}
STATUS_ROLES = {"status", *_FLAGS}


def has_error(source: str, target: str) -> bool:
    """Whether a formula has failed. A translation of "#VALUE!" as "#WERT!" is text."""
    if not _MAY_BE_ERROR.match(source) and not _MAY_BE_ERROR.match(target):
        return False
    errors = _is_error(source), _is_error(target)
    if not any(errors) or source == target:
        return any(errors)
    return not (all(errors) or source[:1] == target[:1] == "#")


def _is_error(cell: str) -> bool:
    text = cell.strip()
    if text.startswith("#"):
        return text == text.upper() and bool(_ERROR.fullmatch(text))
    return bool(_LIBREOFFICE_ERROR.fullmatch(text))


def is_text(cell: str) -> bool:
    """Whether it holds words, rather than a flag, a status, a number or a date."""
    text = cell.strip().casefold()
    if text in _YES or text in _NO or text == "ok" or not any(map(str.isalpha, text)):
        return False
    return not (is_finished(text) or unusable(text))


def status_fault(role: str, cell: str) -> str | None:
    """Return the reason to skip a row for this cell of a status column, or None."""
    values, reason = _FLAGS.get(role, ((), None))
    return reason if cell.strip().casefold() in values else unusable(cell)
