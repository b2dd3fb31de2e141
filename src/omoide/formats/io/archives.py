"""The ZIP containers of Office's files."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from omoide.core.errors import InputError

# zipfile has no one error: a wrong offset is a ValueError, and an unknown feature a RuntimeError.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    KeyError,
    ValueError,
    OverflowError,
    OSError,
)


@contextmanager
def opened_zip(data: bytes, damaged: InputError) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            yield archive
    except InputError:
        raise
    except _DAMAGE:
        raise damaged from None


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Unpack a member, but never beyond the size that it states."""
    # Office uses no other method, and Python unpacks the others without a bound.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    with archive.open(member) as stream:
        # One that understates its size fails its checksum here, unread beyond that size.
        return stream.read(member.file_size + 1)
