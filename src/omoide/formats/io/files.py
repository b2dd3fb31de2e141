"""Reading and atomically writing files, gzipped if their name ends in .gz."""

import gzip
import io
import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

from omoide.core.cache import replacing
from omoide.core.errors import InputError

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

CHUNK_BYTES = 256 * 1024
# Real memories unpack to between 3 and 30 times their size. Small files may do as they like.
MAX_UNPACKED_RATIO = 200
FREELY_UNPACKED_BYTES = 64 * 1024 * 1024
MAX_WHOLE_BYTES = 256 * 1024 * 1024  # of a file that cannot be read piece by piece

_PLAINER = "split it, or export it as TMX or plain text"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_SIGNATURES = {
    b"\x1f\x8b": "a gzip archive",
    b"PK\x03\x04": "a zip archive or an Office document",
    _OLD_OFFICE: "an Office document",
    b"%PDF-": "a PDF document",
    b"\xde\x12\x04\x95": "a compiled gettext catalogue",
    b"SQLite format 3\0": "an SQLite database",
}
_DESCRIPTOR_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


class EmptyFileError(InputError):
    """A file holds nothing. In a folder of texts, it is passed over."""


def extension(path: Path) -> str:
    """The extension that names a file's format: ".tmx" for "Acme.TMX.gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_chunks(path: Path) -> Iterator[bytes]:
    """The bytes of a text file, unpacked. There is at least one chunk."""
    chunks = _unpacked_chunks(path)
    head = next(chunks)
    require_text(path, head)
    yield head
    yield from chunks


def read_whole(path: Path, most: int = MAX_WHOLE_BYTES, remedy: str = _PLAINER) -> bytes:
    """The bytes of any file, unpacked."""
    data = io.BytesIO()
    for chunk in _unpacked_chunks(path):
        data.write(chunk)
        if data.tell() > most:
            raise InputError(
                f"{path} is over the limit of {most >> 20} MiB for its format; {remedy}."
            )
    return data.getvalue()


def require_text(path: Path, head: bytes) -> None:
    """Refuse a file that starts as a well-known binary format does."""
    for signature, found in _SIGNATURES.items():
        if head.startswith(signature):
            raise wrong_kind(path, found)


def not_of_its_kind(path: Path, head: bytes, expected: str) -> InputError:
    """Make the error for a binary file that lacks the signature of its format."""
    for signature, found in _SIGNATURES.items():
        if head.startswith(signature):
            return wrong_kind(path, found)
    if b"<html" in head[:1000].lower():
        return wrong_kind(path, "an HTML page")
    return InputError(f"{path} is not {expected}; export it again or correct its extension.")


def require_office_zip(path: Path, data: bytes, expected: str, ending: str) -> None:
    """Refuse a file that is no ZIP, as Office's old and encrypted formats are not."""
    if data.startswith(_OLD_OFFICE):
        raise InputError(
            f"{path} is encrypted, or is {expected} in the old format; "
            f"save it as {ending} without a password."
        )
    if not data.startswith(b"PK"):
        raise not_of_its_kind(path, data, expected)


def unpacked_limit(packed_bytes: int) -> int:
    return max(FREELY_UNPACKED_BYTES, MAX_UNPACKED_RATIO * packed_bytes)


class ExpansionBudget:
    """Limits how much text a file may store once and repeat, as a merged cell does."""

    def __init__(self, path: Path, repeated: str) -> None:
        self._path, self._repeated = path, repeated
        with _reading(path):
            self._left = unpacked_limit(path.stat().st_size)

    def spend(self, characters: int) -> None:
        self._left -= characters
        if self._left < 0:
            raise InputError(
                f"{self._path} repeats {self._repeated} beyond the limit of "
                f"{MAX_UNPACKED_RATIO} times its size; shorten them."
            )


def require_file(path: Path) -> None:
    """Refuse a path that is missing, unreadable or a folder."""
    with _reading(path):
        path.open("rb").close()


def is_same_file(path: Path, other: Path | None) -> bool:
    return other is not None and path.exists() and other.exists() and path.samefile(other)


def empty_file(path: Path) -> InputError:
    return EmptyFileError(f"{path} is empty; export or copy it again.")


def wrong_kind(path: Path, found: str) -> InputError:
    return InputError(
        f"{path} is {found}, not what its name says; export it again or correct its extension."
    )


@contextmanager
def atomic_output(path: Path) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` only if the block succeeds."""
    with _destination(path) as file:
        if not _is_gzipped(path):
            yield file
            return
        # No name and no time in the header, so that equal contents give equal files.
        with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
            yield cast(BinaryIO, packed)


def require_writable(path: Path) -> None:
    """Refuse, before long work, a path to which `atomic_output` could not write."""
    if path.is_fifo():  # Opening and closing it would end its reader's input.
        return
    with suppress(_TrialError), _destination(path):
        raise _TrialError


class _TrialError(Exception):
    """Abandons an output that was opened only to see that it can be."""


def _is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path} does not exist; check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder; name a file inside it.") from None
    except EOFError:
        raise InputError(f"{path} is a gzip archive that is cut off; copy it again.") from None
    except (gzip.BadGzipFile, zlib.error):
        raise InputError(
            f"{path} is damaged or not a gzip archive; copy it again, or drop .gz from its name."
        ) from None
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}); check the path and its permissions."
        ) from None


def _unpacked_chunks(path: Path) -> Iterator[bytes]:
    with _reading(path), path.open("rb") as file:
        chunks = (
            _unpack(file, path) if _is_gzipped(path) else iter(partial(file.read, CHUNK_BYTES), b"")
        )
        head = next(chunks, b"")
        if not head:
            raise empty_file(path)
        yield head
        yield from chunks


def _unpack(file: io.BufferedReader, path: Path) -> Iterator[bytes]:
    budget = unpacked_limit(path.stat().st_size)
    with gzip.GzipFile(fileobj=file) as unpacked:
        for chunk in iter(partial(unpacked.read, CHUNK_BYTES), b""):
            yield chunk  # first, so that a reader's own limit is the one that is named
            budget -= len(chunk)
            if budget < 0:
                raise InputError(
                    f"{path} unpacks to over {MAX_UNPACKED_RATIO} times its size; "
                    "if you trust it, unpack it first."
                )


class _OutputFile(io.FileIO):
    """Reports its own failures, so that other OSErrors in the caller's block pass unchanged."""

    def __init__(self, actual: Path, mode: str, shown: Path) -> None:
        self._shown = shown
        with _writing(shown):
            super().__init__(actual, mode)

    def write(self, data: "ReadableBuffer", /) -> int:
        with _writing(self._shown):
            return super().write(data)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has left, as `head` does; there is nothing to mend.
    except FileNotFoundError:
        raise InputError(f"The folder of {path} does not exist; create it first.") from None
    except OSError as error:
        raise InputError(
            f"{path} cannot be written ({error.strerror}); choose another place."
        ) from None


def _destination(path: Path) -> AbstractContextManager[BinaryIO]:
    with _writing(path):
        mode = path.stat().st_mode if path.exists() else None
    if mode is None:
        return _replacement(path, None)
    if stat.S_ISDIR(mode):
        raise InputError(f"{path} is a folder; name a file to write.")
    # /dev/stdout looks like a regular file when the shell has redirected it to one.
    if not stat.S_ISREG(mode) or path.absolute().parent in _DESCRIPTOR_FOLDERS:
        return io.BufferedWriter(_OutputFile(path, "a", path))
    if not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only; make it writable or choose another name.")
    return _replacement(path, stat.S_IMODE(mode))


@contextmanager
def _replacement(path: Path, permissions: int | None) -> Iterator[BinaryIO]:
    final = Path(os.path.realpath(path))  # A link stays a link.
    with ExitStack() as stack:
        with _writing(path):
            temporary = stack.enter_context(replacing(final))
        with io.BufferedWriter(_OutputFile(temporary, "x", path)) as file:
            if permissions is not None:
                with _writing(path):
                    temporary.chmod(permissions)
            yield file
        with _writing(path):
            stack.close()
