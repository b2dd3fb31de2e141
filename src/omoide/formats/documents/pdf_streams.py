"""How far a PDF's streams unpack. PDFium would hold gigabytes of them, and takes no limit."""

import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from omoide.core.errors import InputError
from omoide.formats import files

_PACKED_CHUNK = 4096  # bytes, which unpack to 4 MiB at most
_LAYERS = 4
_PICTURE = re.compile(rb"/Subtype\s*+/Image\b")


def check_streams(file: BinaryIO, path: Path) -> None:
    """Pictures do not count: they are never unpacked, and a blank one shrinks to nothing."""
    allowance = files.unpacked_allowance(file.seek(0, io.SEEK_END))
    file.seek(0)
    is_picture = False
    while line := file.readline(files.CHUNK_BYTES):
        _, ends_object, rest = line.rpartition(b"endobj")
        is_picture = (is_picture and not ends_object) or bool(_PICTURE.search(rest))
        if not is_picture and line.rstrip().endswith(b"stream") and b"endstream" not in rest:
            for size in _unpacked_sizes(file):
                allowance -= size
                if allowance < 0:
                    raise InputError(
                        f"{path} unpacks beyond the limit of {files.MAX_UNPACKED_RATIO} times its "
                        "size; if you trust it, save it as text."
                    )


def _unpacked_sizes(file: BinaryIO) -> Iterator[int]:
    """Of the pieces of the stream that starts here. The file is left no further than its end."""
    (outer, *inner), reached = [zlib.decompressobj() for _ in range(_LAYERS)], file.tell()
    with suppress(zlib.error):  # It is packed in another way, or not at all.
        while not outer.eof and (chunk := file.read(_PACKED_CHUNK)):
            yield from _sizes_within(outer.decompress(chunk), inner)
            reached += len(chunk) - len(outer.unused_data)
    file.seek(reached)


def _sizes_within(data: bytes, layers: Sequence["zlib._Decompress"]) -> Iterator[int]:
    """Its own, and those of what it holds, since a stream may be packed again and again."""
    yield len(data)
    with suppress(zlib.error):
        for start in range(0, len(data), _PACKED_CHUNK):
            if not layers or layers[0].eof:
                return
            unpacked = layers[0].decompress(data[start : start + _PACKED_CHUNK])
            yield from _sizes_within(unpacked, layers[1:])
