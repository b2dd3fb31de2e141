"""Adding pairs and terms for ModernMT's API, to a memory or to an annex that a client made."""

from contextlib import suppress
from itertools import permutations
from pathlib import Path

from omoide.core.entries import Entry, Languages
from omoide.core.errors import InputError, LanguageError
from omoide.formats.pairs import declared_languages
from omoide.memory.memory import Memory
from omoide.server.services.config import fits
from omoide.server.services.workspace import Workspace


def put(memory: Memory, languages: Languages, source: str, target: str, name: str | None) -> Entry:
    """Add a pair, replacing any entry of the same name."""
    outdated = [entry.id for entry in memory.named(name)] if name else []
    return memory.add(source, target, name=name, languages=languages, replacing=outdated)


def pairs_in(file: Path, workspace: Workspace, id: int) -> list[Languages]:
    """Return the file's language pairs that the numbered memory or annex can take."""
    wanted = workspace.pairs()
    if id <= len(workspace.memories):
        wanted = [*filter(None, [workspace.languages_of(workspace.memory(id))])]
    found = []
    for pair in wanted:
        try:
            source, target = declared_languages(file, *pair)
        except LanguageError:
            continue
        if source and target and fits(Languages(source, target), pair):
            found.append(pair)
    if not found:
        served = ", ".join(map(str, wanted)) or "none"
        raise LanguageError(f"The file names no pair of languages that is served here ({served}).")
    return found


def put_terms(
    workspace: Workspace, id: int, terms: list[tuple[str, str]], one_way: bool, name: str | None
) -> int:
    """Add one concept's (language, term) pairs, in every direction unless `one_way`."""
    if not 2 <= len(terms) <= (2 if one_way else 100):
        raise InputError("A glossary entry needs a source term and a target term; send those two.")
    added = 0
    for (source, term), (target, translation) in [terms] if one_way else permutations(terms, 2):
        with suppress(LanguageError):
            pair = workspace.pair(source, target)
            put(workspace.written(id, "terms", pair), pair, term, translation, name)
            added += 1
    if not added:
        raise LanguageError("The terms are in no pair of languages that is served here.")
    return added
