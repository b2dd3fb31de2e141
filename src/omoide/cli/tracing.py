"""`--trace`: the steps of decoding, written as JSON Lines."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from omoide.cli.display import to_json
from omoide.core.errors import InputError
from omoide.decoding.settings import Trace
from omoide.formats.files import atomic_output


@contextmanager
def tracing(path: Path | None, protected: Iterable[Path]) -> Iterator[Trace | None]:
    """A trace that writes to `path`, which may be none of the `protected` files, nor in one."""
    if path is None:
        yield None
        return
    for each in protected:
        is_alias = path.exists() and each.exists() and path.samefile(each)
        if is_alias or path.resolve().is_relative_to(each.resolve()):
            raise InputError(f"The trace would be written into {each}; give --trace another file.")
    with atomic_output(path) as file:
        yield lambda record: file.write(f"{to_json(record)}\n".encode())
