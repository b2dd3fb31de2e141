"""Admission control: limits on a tenant's requests in progress, and on a body's size and speed."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.exceptions import HTTPException
from starlette.types import Message, Receive

from omoide.core.caps import GIB, MIB
from omoide.server.services.tenants import Tenant

MOST_REQUESTS = 512  # of a tenant, in progress at once
MOST_BYTES = 4 * GIB  # in the bodies of those
LARGEST_BODY = 2 * MIB
_LARGER_BODIES = (
    (re.compile(r"/api/memories/\d+/imports|/memories/\d+/content"), 1024 * MIB),
    (re.compile(r"/api/fills|/translate_file|/memories/\d+/glossary"), 64 * MIB),
)
# A body has this many seconds in hand. Waiting for it spends them, and its bytes earn them back.
TIMEOUT_SECONDS = 30.0
BYTES_A_SECOND = 1000


class Admission:
    def __init__(self) -> None:
        self._in_progress: defaultdict[Tenant, set[_Body]] = defaultdict(set)

    @contextmanager
    def admitted(self, tenant: Tenant, receive: Receive, path: str, size: int) -> Iterator[Receive]:
        """Yield a `receive` that enforces the limits. `size` is the request's Content-Length."""
        bodies = self._in_progress[tenant]
        body = _Body(receive, path, bodies)
        body.check_size(size)
        if len(bodies) >= MOST_REQUESTS:
            # Stalled requests must not shut out the others of their tenant, who may be strangers.
            if not (awaited := [each for each in bodies if each.deadline]):
                raise HTTPException(
                    429, f"{MOST_REQUESTS} requests are in progress already; try again shortly."
                )
            min(awaited, key=_Body.due).drop()
        bodies.add(body)
        try:
            yield body.receive
        finally:
            bodies.discard(body)


class _Body:
    def __init__(self, receive: Receive, path: str, peers: "set[_Body]") -> None:
        sizes = (size for paths, size in _LARGER_BODIES if paths.fullmatch(path))
        self._receive, self._peers, self._largest = receive, peers, next(sizes, LARGEST_BODY)
        self._received, self._seconds, self._is_whole = 0, TIMEOUT_SECONDS, False
        self.deadline: asyncio.Timeout | None = None  # while the server waits for the client

    def check_size(self, size: int) -> None:
        if size > self._largest:
            raise HTTPException(
                413, f"The request is over {self._largest // MIB:,} MiB; send it in parts."
            )

    def due(self) -> float:
        return (self.deadline and self.deadline.when()) or 0.0

    def drop(self) -> None:
        if self.deadline and not self.deadline.expired():
            self.deadline.reschedule(0)
        self.deadline = None
        self._peers.discard(self)

    async def receive(self) -> Message:
        if self._is_whole:  # Only the client's leaving is yet to come.
            return await self._receive()
        clock = asyncio.get_running_loop().time
        start = clock()
        try:
            async with asyncio.timeout(self._seconds) as self.deadline:
                message = await self._receive()
        except TimeoutError:
            raise self._too_slow() from None
        finally:
            self.deadline = None
        size = len(message.get("body", b""))
        self._seconds = min(
            TIMEOUT_SECONDS, self._seconds - (clock() - start) + size / BYTES_A_SECOND
        )
        self._received += size
        self._is_whole = not message.get("more_body")
        self._peers.add(self)  # Its bytes may have come just as it was dropped.
        self.check_size(self._received)
        if self._received > LARGEST_BODY and sum(b._received for b in self._peers) > MOST_BYTES:
            raise HTTPException(
                429, f"{MOST_BYTES // GIB} GiB are being uploaded already; try again shortly."
            )
        return message

    def _too_slow(self) -> HTTPException:
        cause = f"paused for {TIMEOUT_SECONDS:.0f} seconds, "
        cause += f"or came at under {BYTES_A_SECOND:,} bytes a second"
        if self not in self._peers:
            cause = f"was the slowest of {MOST_REQUESTS} in progress"
        return HTTPException(408, f"The request's body {cause}; send it again.")
