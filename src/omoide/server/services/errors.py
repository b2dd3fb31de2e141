"""Why a request is turned down, where it is not merely bad input."""

from omoide.core.errors import InputError, OmoideError


class NotFoundError(InputError):
    """A memory, an entry or a job does not exist."""


class ReadOnlyError(OmoideError):
    """A memory is not this client's to change."""


class ConflictError(OmoideError):
    """The state of a job or a memory stands in the way. `details` go into the reply."""

    def __init__(self, message: str, **details: object) -> None:
        super().__init__(message)
        self.details = details


class BusyError(OmoideError):
    """A queue is full."""
