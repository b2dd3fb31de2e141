"""Errors that a user can mend. Each message is one sentence: the cause, then the remedy."""


class OmoideError(Exception):
    """The base of every error that omoide raises on purpose."""


class InputError(OmoideError, ValueError):
    """A file, a text or an option cannot be used as given."""


class LanguageError(InputError):
    """Languages are unknown, missing, or at odds with the memory, the file or the model."""


class StorageError(OmoideError):
    """A memory cannot be opened, read or written."""


class ModelError(OmoideError):
    """A model cannot be found, loaded or run."""


class ClusterError(OmoideError):
    """A cluster cannot be joined, or cannot do the work."""
