"""A memory's kind and languages, which its first entries settle and later ones must fit."""

import sqlite3
from typing import cast

from omoide.core.entries import Kind, Sides
from omoide.core.errors import InputError, LanguageError
from omoide.memory import database
from omoide.text.languages import base, compatible, normalise

_MADE_FROM = {
    "pairs": "bilingual files, such as TMX, PO or JSON Lines with a source and a target",
    "passages": "text files or JSON Lines with a text, without ‹to›",
}


def stored_kind(connection: sqlite3.Connection) -> Kind | None:
    return cast(Kind | None, database.read_properties(connection).get("kind"))


def stored_languages(connection: sqlite3.Connection) -> Sides:
    properties = database.read_properties(connection)
    return properties.get("source_language"), properties.get("target_language")


def require_kind(held: Kind | None, needed: Kind, holder: object) -> None:
    """Refuse to use a memory or a file of the other kind."""
    if needed not in _MADE_FROM:
        raise InputError(f"The kind is {needed!r}; pass 'pairs' or 'passages'.")
    if held not in (None, needed):
        raise InputError(
            f"{holder} holds {held}, but {needed} are needed here; "
            f"use a memory made from {_MADE_FROM[needed]}."
        )


def require_same_kind(held: Kind | None, offered: Kind | None, memory: object, what: str) -> None:
    """Refuse to add entries of the other kind."""
    if held and offered and held != offered:
        raise InputError(
            f"The memory {memory} holds {held}, but {what} {offered}; use a separate memory."
        )


def agree(known: Sides, given: Sides, memory: object) -> Sides:
    """The memory's languages, with its gaps filled from those given, which must not conflict."""
    given_source, given_target = (code and normalise(code) for code in given)
    source, target = known[0] or given_source, known[1] or given_target
    if (source and given_source and base(source) != base(given_source)) or (
        target and given_target and not compatible(target, given_target)
    ):
        raise LanguageError(
            f"The memory {memory} is for {source or '?'}→{target or '?'}, not "
            f"{given_source or source}→{given_target or target}; "
            "use its own languages, or a separate memory."
        )
    return source or None, target or None
