"""API keys, and what each allows. Only their digests are kept, and no message quotes one."""

import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from starlette.exceptions import HTTPException

from omoide.core.errors import InputError
from omoide.formats.io.encoding import decode
from omoide.formats.io.files import read_chunks
from omoide.formats.io.lines import split_lines
from omoide.server.services.tenants import Tenant

SHORTEST_KEY = 12
_KEY = re.compile(rf"[A-Za-z0-9._~-]{{{SHORTEST_KEY},}}")  # It must fit in a URL as it is.


@dataclass(frozen=True)
class Grant:
    may_write: bool = True
    client: str | None = None  # the only one whose address it opens


class ApiKeys:
    """The server's API keys. While there is none, every request is allowed."""

    def __init__(self) -> None:
        self._grants: dict[bytes, Grant] = {}

    def __bool__(self) -> bool:
        return bool(self._grants)

    def add(self, key: str, grant: Grant, place: str) -> None:
        if not _KEY.fullmatch(key):
            raise InputError(
                f"The key {place} is too short or has odd characters; use at least {SHORTEST_KEY} "
                "letters, digits, dots, dashes or underscores."
            )
        if self._grants.setdefault(_digest(key), grant) != grant:
            raise InputError(f"The key {place} was given before with other rights; keep one.")

    def add_file(self, path: Path, clients: Collection[str | None]) -> None:
        """Each line is a key, `read` or `write`, and perhaps a client's name."""
        lines = split_lines(decode(read_chunks(path), path), str(path))
        rows = [(n, row) for n, line in enumerate(lines, 1) if (row := line.split("#")[0].split())]
        if not rows:
            raise InputError(f"{path} holds no key; write a line such as `KEY write`.")
        for number, (key, *rest) in rows:
            place = f"in line {number} of {path}"
            if not 1 <= len(rest) <= 2 or rest[0].lower() not in ("read", "write"):
                raise InputError(f"The key {place} is not of the form `KEY read|write [CLIENT]`.")
            if rest[1:] and rest[1] not in clients:
                raise InputError(f"The key {place} is for a client that no --client names.")
            self.add(key, Grant(rest[0].lower() == "write", *rest[1:]), place)

    def check(self, key: str | None, client: str | None, write: bool, missing: int = 401) -> Grant:
        if not self._grants:
            return Grant()
        if not key:
            raise HTTPException(missing, "This server needs an API key; send yours.")
        grant = self._grants.get(_digest(key))
        if grant is None or grant.client not in (None, client):
            raise HTTPException(403, "The API key is not valid at this address; check both.")
        if write and not grant.may_write:
            raise HTTPException(403, "The API key may only read; use one that may write.")
        return grant

    def tenant(self, key: str | None, client: str | None) -> Tenant:
        """Return the tenant whose limits apply. All invalid API keys share one."""
        grant = self._grants.get(digest := _digest(key or ""))
        return Tenant(client, digest if grant and grant.client in (None, client) else None)


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()
