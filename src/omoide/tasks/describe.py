"""What a memory holds, and what has been derived from it."""

from dataclasses import dataclass

from omoide.memory.database import FORMAT_VERSION
from omoide.memory.key_files import KeyFile
from omoide.memory.key_log import KeyLog
from omoide.memory.memory import Memory


@dataclass(frozen=True)
class Indexed:
    model: str
    precision: str
    fingerprint: str
    entries: int  # that have keys; entries that the model reads alike share theirs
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


def describe(memory: Memory) -> Description:
    files: list[KeyFile | KeyLog] = [
        *KeyFile.all_of(memory.derived),
        *KeyLog.all_of(memory.derived),
    ]
    indexed = [
        Indexed(*file.label(), file.fingerprint, len(file.digests()), file.size()) for file in files
    ]
    origins = {file or "added directly": count for file, count in memory.origins().items()}
    return Description(
        memory.kind, len(memory), *memory.languages, FORMAT_VERSION, origins, indexed
    )
