"""Why a request is turned down, where it is not merely bad input."""

from omoide.core.errors import InputError, OmoideError


class NotFoundError(InputError):
    """A memory, an entry or a job does not exist."""


class ReadOnlyError(OmoideError):
    """A memory is not this client's to change."""


class BusyError(OmoideError):
    """A queue is full."""
