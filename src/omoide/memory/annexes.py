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
    """One client's memory and glossary, in all their language pairs."""

    id: int
    folder: Path
    name: str
    description: str | None
    made: str

    def save(self) -> "Annex":
        about = {"name": self.name, "description": self.description, "made": self.made}
        with replacing(self.folder / "about.json") as partial:
            partial.write_text(json.dumps(about))
        return self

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
        ids = (int(path.name) for path in self._folder.glob("*") if path.name.isdecimal())
        return [*filter(None, map(self.get, sorted(ids)))]

    def get(self, id: int) -> Annex | None:
        folder = self._folder / str(id)
        with suppress(FileNotFoundError):
            return Annex(id, folder, **json.loads((folder / "about.json").read_text()))
        return None

    def make(self, name: str, description: str | None) -> Annex:
        self._folder.mkdir(exist_ok=True)
        for id in count(FIRST_ID + len([*self._folder.iterdir()])):
            with suppress(FileExistsError):  # Another request was quicker.
                (folder := self._folder / str(id)).mkdir()
                break
        made = datetime.now(UTC).isoformat(timespec="seconds")
        return Annex(id, folder, name, description, made).save()
