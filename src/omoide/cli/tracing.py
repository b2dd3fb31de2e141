"""`--trace`: the steps of decoding, written as JSON Lines."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from omoide.cli.output.display import to_json
from omoide.decoding.settings import Trace
from omoide.formats.io.files import atomic_output
from omoide.memory.overwriting import refuse_overwriting


@contextmanager
def tracing(path: Path | None, protected: Iterable[Path]) -> Iterator[Trace | None]:
    """A trace that writes to `path`, which may be none of the `protected` files."""
    if path is None:
        yield None
        return
    refuse_overwriting([path], protected)
    with atomic_output(path) as file:
        yield lambda record: file.write(f"{to_json(record)}\n".encode())
