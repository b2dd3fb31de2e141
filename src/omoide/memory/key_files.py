"""A model's keys on disk.

They are filed by a digest of the pair's text, so they can never be another entry's, and a file
that is edited and imported again keeps the keys of its unchanged pairs.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from omoide.core.errors import StorageError
from omoide.memory.database import PATIENCE_SECONDS
from omoide.memory.derived import Derived

_SMALLEST_PAGE = 512
_NAMES = {True: "short-keys.sqlite", False: "whole-keys.sqlite"}
# Records lie in the order of their arrival, in large pages, so that few bytes of a page go unused.
_SCHEMA = """PRAGMA page_size = 32768;
    CREATE TABLE IF NOT EXISTS keys (digest INTEGER NOT NULL UNIQUE, record)"""
_IN_DIGESTS = "digest IN (SELECT value FROM json_each(?))"


class KeyFile:
    def __init__(self, derived: Derived, fingerprint: str, is_short: bool) -> None:
        self._derived = derived
        self._name = f"{fingerprint}/{_NAMES[is_short]}"
        self._label_name = f"{fingerprint}/model.json"
        self.fingerprint = fingerprint

    @classmethod
    def all_of(cls, derived: Derived) -> list["KeyFile"]:
        return [
            cls(derived, path.parent.name, is_short)
            for is_short, name in _NAMES.items()
            for path in derived.sizes(f"*/{name}")
        ]

    def label(self) -> tuple[str, str]:
        """The name and precision of the model, for people: the fingerprint is what counts."""
        label = self._derived.load_json(self._label_name)
        return (label["model"], label["precision"]) if label else ("unknown", "unknown")

    def size(self) -> int:
        return sum(path.stat().st_size for path in self._derived.existing(self._name))

    def read(self, digests: Collection[int]) -> dict[int, bytes]:
        query = f"SELECT digest, record FROM keys WHERE {_IN_DIGESTS}"
        return dict(self._rows(query, json.dumps(list(digests))))

    def digests(self) -> set[int]:
        return {digest for digest, _ in self._rows("SELECT digest, x'' FROM keys")}

    def write(self, records: Mapping[int, bytes], model: str, precision: str) -> None:
        with self._writing() as connection:
            connection.executemany("INSERT OR REPLACE INTO keys VALUES (?, ?)", records.items())
            if not self._derived.existing(self._label_name):
                self._derived.save_json(self._label_name, {"model": model, "precision": precision})

    def discard(self, digests: Collection[int]) -> None:
        with self._writing() as connection:
            connection.execute(f"DELETE FROM keys WHERE {_IN_DIGESTS}", [json.dumps(list(digests))])

    def _rows(self, query: str, *parameters: object) -> Iterator[tuple[int, bytes]]:
        for path in reversed(self._derived.existing(self._name)):  # Ours has the last word.
            try:
                if path.stat().st_size % _SMALLEST_PAGE:
                    raise sqlite3.DatabaseError("cut off")  # SQLite would read zeros there.
                with closing(_connect(path, "rw")) as connection:
                    connection.execute(f"PRAGMA mmap_size = {1 << 40}")
                    yield from connection.execute(query, parameters)
            except (sqlite3.OperationalError, FileNotFoundError):
                pass  # Just deleted, or just being made: its keys count as missing.
            except sqlite3.DatabaseError:
                self._derived.writable(self._name).unlink(missing_ok=True)

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        try:
            path = self._derived.writable(self._name)
            with closing(_connect(path, "rwc")) as connection, connection:
                connection.executescript(_SCHEMA)
                yield connection
        except (sqlite3.DatabaseError, OSError) as error:
            raise StorageError(
                f"Keys cannot be saved in {self._derived.folders()[0]} ({error}); "
                "free some space, or delete that folder."
            ) from error


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode={mode}", PATIENCE_SECONDS, uri=True)
