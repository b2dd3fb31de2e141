"""What a memory holds, and what has been derived from it."""

from dataclasses import dataclass

from omoide.memory.database import FORMAT_VERSION
from omoide.memory.derived.key_files import KeyFile
from omoide.memory.derived.key_log import KeyLog
from omoide.memory.memory import Memory
from omoide.search.lexical.inverted_index import saved_indexes


@dataclass(frozen=True)
class Indexed:
    kind: str  # "keys" or "vectors"
    model: str
    precision: str
    fingerprint: str
    entries: int  # that have them; entries that the model reads alike share theirs
    bytes: int


@dataclass(frozen=True)
class Counts:
    kind: str  # "terms" or "n-grams"
    name: str
    bytes: int


@dataclass(frozen=True)
class Description:
    kind: str | None
    entries: int
    source_language: str | None
    target_language: str | None
    format_version: int
    origins: dict[str, int]
    indexed: list[Indexed]
    counts: list[Counts]


def describe(memory: Memory) -> Description:
    files: list[KeyFile | KeyLog] = [
        *KeyFile.all_of(memory.derived),
        *KeyLog.all_of(memory.derived),
    ]
    indexed = [
        Indexed(_kind(file), *file.label(), file.fingerprint, file.count(), file.size())
        for file in files
    ]
    counts = [Counts("terms", *each) for each in saved_indexes(memory.derived).items()]
    for path, size in memory.derived.sizes("*/ngrams-*.npy").items():
        counts.append(Counts("n-grams", path.with_suffix("").as_posix(), size))
    origins = {file or "added directly": count for file, count in memory.origins().items()}
    return Description(
        memory.kind, len(memory), *memory.languages, FORMAT_VERSION, origins, indexed, counts
    )


def _kind(file: KeyFile | KeyLog) -> str:
    """Tell kNN keys from passage vectors, which are logged as rows without a token."""
    if isinstance(file, KeyFile):
        return "keys"
    rows = file.read().rows
    return "keys" if rows["token"].any() or rows["following"].any() else "vectors"
