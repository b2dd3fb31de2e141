"""Errors that have an HTTP status of their own."""

from omoide.core.errors import InputError, OmoideError


class NotFoundError(InputError):
    """A memory, an entry or a job does not exist."""


class ReadOnlyError(OmoideError):
    """The client may not change this memory."""


class ConflictError(OmoideError):
    """The state of a job or a memory forbids the request. `details` go into the response."""

    def __init__(self, message: str, **details: object) -> None:
        super().__init__(message)
        self.details = details


class BusyError(OmoideError):
    """A queue is full."""
