"""Whose share of the server's limits a request uses."""

from contextvars import ContextVar
from typing import NamedTuple


class Tenant(NamedTuple):
    """Each API key has one at each client's address, and requests without a valid key have one."""

    client: str | None = None
    key_digest: bytes | None = None


# The server sets it for each request, and the queues read it.
current_tenant: ContextVar[Tenant] = ContextVar("tenant", default=Tenant())  # noqa: B039
