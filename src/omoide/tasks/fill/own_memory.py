"""A file's own approved translations, as a memory that lasts while the file is filled."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from omoide.core.entries import Origin, Pair
from omoide.core.results import Translation
from omoide.memory.memory import Memory


@contextmanager
def temporary_memory(pairs: Sequence[Pair]) -> Iterator[Memory]:
    with TemporaryDirectory(prefix="omoide-", ignore_cleanup_errors=True) as folder:
        memory = Memory.open(Path(folder, "memory"), create=True)
        if pairs:
            file = Path(folder, "pairs.jsonl")
            fields = "source", "target", "context", "name"
            lines = (json.dumps({name: getattr(pair, name) for name in fields}) for pair in pairs)
            file.write_text("\n".join(lines), encoding="ascii")
            memory.add_file(file)
        yield memory


def credited(translation: Translation, memory: Memory, file: Path) -> Translation:
    """Make a translation name the file wherever it named the temporary memory."""
    old, new, match = str(memory.path), str(file), translation.match
    return replace(
        translation,
        spans=tuple(replace(s, memory=new) if s.memory == old else s for s in translation.spans),
        match=replace(match, memory=new) if match and match.memory == old else match,
        entries=tuple(
            replace(entry, memory=new, origin=Origin(new, None)) if entry.memory == old else entry
            for entry in translation.entries
        ),
    )
