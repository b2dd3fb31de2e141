"""Limits on connections, which apply before any request is read."""

import asyncio
import sys
from contextlib import suppress

from uvicorn.protocols.http.h11_impl import H11Protocol

from omoide.server.http import admission

_OPEN_FILES = 65_536


class TimeoutProtocol(H11Protocol):
    """Closes a connection whose request headers do not arrive in time; uvicorn never would."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_head()

    def on_response_complete(self) -> None:
        self._await_head()
        super().on_response_complete()  # type: ignore[no-untyped-call, unused-ignore]

    def connection_lost(self, exc: Exception | None) -> None:
        self._head_deadline.cancel()
        super().connection_lost(exc)

    def _await_head(self) -> None:
        last = self.cycle

        def close_if_idle() -> None:
            if self.cycle is last:
                self.transport.close()

        if hasattr(self, "_head_deadline"):
            self._head_deadline.cancel()
        self._head_deadline: asyncio.TimerHandle = self.loop.call_later(
            admission.TIMEOUT_SECONDS, close_if_idle
        )


def raise_open_files_limit() -> None:
    """Raise the limit, since one tenant could use up the usual 1,024, or macOS's 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
