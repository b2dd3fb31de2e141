"""Whose share of the server's limits a request uses."""

from contextvars import ContextVar
from typing import NamedTuple


class Share(NamedTuple):
    """Each API key has one at each client's address, and requests without a valid key have one."""

    client: str | None = None
    key: bytes | None = None  # its digest


# The server sets it for each request, and the queues read it.
current_share: ContextVar[Share] = ContextVar("share", default=Share())  # noqa: B039
