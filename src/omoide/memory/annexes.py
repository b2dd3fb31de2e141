"""The memories that a server's clients make, which live inside another memory's folder.

annexes/ID/about.json        its name and date. The folder outlasts it, so no id is reused.
annexes/ID/pairs/en/de/      a memory for each pair of languages
annexes/ID/terms/en/de/      a glossary, kept as a memory too
"""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Literal

from omoide.core.cache import replacing
from omoide.core.entries import Languages
from omoide.memory.database import NoMemoryError
from omoide.memory.memory import Memory

FIRST_ID = 1001  # Lower ones are for the memories that a server was started with.

Part = Literal["pairs", "terms"]


@dataclass(frozen=True)
class Annex:
    id: int
    folder: Path

    def about(self) -> dict[str, str | None]:
        """`name`, `description` and `made`."""
        about: dict[str, str | None] = json.loads((self.folder / "about.json").read_text())
        return about

    def describe(self, **about: str | None) -> None:
        with replacing(self.folder / "about.json") as partial:
            partial.write_text(json.dumps(about))

    def memory(self, part: Part, languages: Languages) -> Memory | None:
        with suppress(NoMemoryError):
            return Memory.open(self.folder.joinpath(part, *languages))
        return None

    def make_memory(self, part: Part, languages: Languages) -> Memory:
        return Memory.open(self.folder.joinpath(part, *languages), create=True)

    def delete(self) -> None:
        (self.folder / "about.json").unlink(missing_ok=True)
        for part in self.folder.iterdir():
            shutil.rmtree(part, ignore_errors=True)


class Annexes:
    def __init__(self, memory: Path) -> None:
        self._folder = memory / "annexes"

    def all(self) -> list[Annex]:
        found = (path.parent for path in self._folder.glob("[1-9]*/about.json"))
        return sorted((Annex(int(path.name), path) for path in found), key=lambda each: each.id)

    def get(self, id: int) -> Annex | None:
        folder = self._folder / str(id)
        return Annex(id, folder) if (folder / "about.json").is_file() else None

    def make(self, name: str, description: str | None) -> Annex:
        self._folder.mkdir(exist_ok=True)
        for id in count(FIRST_ID + len([*self._folder.iterdir()])):
            with suppress(FileExistsError):  # Another request was quicker.
                (annex := Annex(id, self._folder / str(id))).folder.mkdir()
                break
        made = datetime.now(UTC).isoformat(timespec="seconds")
        annex.describe(name=name, description=description, made=made)
        return annex
