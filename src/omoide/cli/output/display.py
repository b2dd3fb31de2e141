"""Printing results to standard output, and progress and warnings to standard error."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from omoide.core.entries import Entry
from omoide.core.progress import Advance, silent

_LOG_SECONDS = 5.0  # between lines of progress, where there is no terminal to redraw
# Control characters in users' text are shown escaped, so that they cannot act on the terminal.
_CONTROLS = *range(32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)
VISIBLE = {code: repr(chr(code))[1:-1] for code in _CONTROLS}


def to_json(value: object) -> str:
    from omoide.formats.json.jsonl import to_line

    return to_line(value)


def counted(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def print_table(rows: Sequence[Sequence[str]], numbers: bool = False) -> None:
    """With `numbers`, all columns but the first align to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.rjust(width) if numbers and column else cell.ljust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        print("  ".join(cells).rstrip())


@contextmanager
def progress(description: str, total: int | None) -> Iterator[Advance]:
    if sys.stderr.isatty():
        from tqdm import tqdm

        with tqdm(desc=description, total=total, unit="", leave=False, delay=0.5) as bar:
            yield bar.update
        return
    done, logged = 0, time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done, logged
        done += amount
        if time.monotonic() - logged >= _LOG_SECONDS and done != total:
            logged = time.monotonic()
            print(f"{description}: {done:,}" + (f" of {total:,}" if total else ""), file=sys.stderr)

    yield advance


def progress_over(description: str, inputs: Iterable[object]) -> AbstractContextManager[Advance]:
    """Show progress for a list of several inputs, unless their results appear in the terminal."""
    count = len(inputs) if isinstance(inputs, list) else 0
    return (progress if count > 1 and not sys.stdout.isatty() else silent)(description, count)


def warn(message: str) -> None:
    print(f"warning: {message}".translate(VISIBLE), file=sys.stderr)


def short_origin(entry: Entry) -> str:
    """Return an entry's origin without the folders of its file."""
    return str(entry.origin).replace("\\", "/").rpartition("/")[2]
