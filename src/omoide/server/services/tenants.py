"""Tenants: the units among which the server's limits and queues are divided."""

from contextvars import ContextVar
from typing import NamedTuple


class Tenant(NamedTuple):
    """One API key at one client's address. Requests without a valid key share a tenant."""

    client: str | None = None
    key_digest: bytes | None = None


# The server sets it for each request, and the queues read it.
current_tenant: ContextVar[Tenant] = ContextVar("tenant", default=Tenant())  # noqa: B039
