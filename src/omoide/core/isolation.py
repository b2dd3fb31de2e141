"""Running a generator in a child process, under a cap.

The child is a new interpreter, so the caller may have threads and needs no `__main__` guard, as it
would with `multiprocessing`. It is kept for the next call, and ends with its parent.
"""

import atexit
import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar, cast

from omoide.core.caps import MIB, Cap, Watchdog, resident_bytes
from omoide.core.errors import OmoideError
from omoide.core.option_names import logged

Item = TypeVar("Item")

_LARGEST_IDLE = 128 * MIB  # A child that has grown larger is not kept.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_OWN_PATH = [str(Path(__file__).absolute().parents[2])]  # omoide may lie in the working directory.
_READY = b"omoide child "
_BROKEN_PIPE = OSError, EOFError, pickle.UnpicklingError


class CapExceededError(Exception):
    """The child used too much memory or time. The message names the limit."""


class CrashError(Exception):
    """The child died, or raised an exception that is no OmoideError. The message says which."""


def isolated(cap: Cap, work: Callable[..., Iterable[Item]], *arguments: object) -> Iterator[Item]:
    """Yield the items of `work(*arguments)` from a child process. All must be picklable.

    Its OmoideErrors are raised here, and its log records are logged here.
    """
    if getattr(sys, "frozen", False) or not sys.executable:  # There is no interpreter to start.
        yield from work(*arguments)
        return
    child = _take_child()
    try:
        with Watchdog(child.pid, cap) as watchdog:
            outcome = yield from child.run(work, arguments)
    except BaseException:  # The caller has stopped early.
        child.close()
        raise
    is_sound = not (watchdog.exceeded or isinstance(outcome, CrashError))
    if is_sound and not _idle and resident_bytes(child.pid) <= _LARGEST_IDLE:
        _idle.append(child)
    else:
        child.close()
    if watchdog.exceeded:
        raise CapExceededError(watchdog.exceeded)
    if outcome:
        raise outcome


class _Child:
    def __init__(self) -> None:
        paths = [str(Path(each).absolute()) for each in sys.path if each] + _OWN_PATH
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM, *paths],
                stdin=pipe,
                stdout=pipe,
                stderr=subprocess.DEVNULL,
                cwd=Path(sys.executable).anchor,  # It must not keep a folder in use.
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise _not_started(error.strerror) from None
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        # Start-up hooks may print before it.
        greeting = next((line for line in self._replies if line.startswith(_READY)), None)
        if greeting is None:
            self.close()
            raise _not_started(self._ending())
        # In a virtual environment on Windows, the process that was started is only a launcher.
        self.pid = int(greeting.removeprefix(_READY))

    def run(
        self, work: Callable[..., Iterable[Item]], arguments: tuple[object, ...]
    ) -> Generator[Item, None, Exception | None]:
        """Yield the work's items, and return the exception that ended it, if any."""
        with suppress(OSError):  # Reading tells that the child has died.
            pickle.dump((work, arguments), self._requests)
            self._requests.flush()
        while True:
            try:
                kind, value = pickle.load(self._replies)
            except _BROKEN_PIPE:
                self.close()
                return CrashError(self._ending())
            if kind == "item":
                yield value
            elif kind == "log":
                name, level, message = value
                logging.getLogger(name).log(level, message)
            else:
                return cast(Exception | None, value)

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        self._process.kill()
        self.close_pipes()
        self._process.wait()

    def close_pipes(self) -> None:
        with suppress(OSError):
            self._requests.close()
        self._replies.close()

    def _ending(self) -> str:
        status = self._process.returncode
        return (status < 0 and signal.strsignal(-status)) or f"exit status {status}"


def _not_started(cause: str | None) -> OmoideError:
    return OmoideError(
        f"{sys.executable} could not be started as a child process ({cause}); "
        "check that it is Python, and the limits on processes and memory."
    )


_idle: list[_Child] = []


def _take_child() -> _Child:
    with suppress(IndexError):
        while not (child := _idle.pop()).is_alive():
            child.close()
        return child
    return _Child()


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


def _disown_idle() -> None:
    """A fork must not talk to its parent's child."""
    while _idle:
        child = _idle.pop()
        child.close_pipes()
        child.is_alive()  # Popen learns that there is nothing to wait for.


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_idle)


def serve() -> None:
    """The child's main loop."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for standard in 0, 1:  # What a library prints must not get among the replies.
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)

    def reply(kind: str, value: object) -> None:
        replies.write(pickle.dumps((kind, value)))

    class Relay(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            reply("log", (record.name, record.levelno, logged(record)))

    logging.getLogger("omoide").setLevel(logging.INFO)
    logging.getLogger("omoide").addHandler(Relay())
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, calls), daemon=True).start()
    replies.write(b"\n%s%d\n" % (_READY, os.getpid()))
    while True:
        replies.flush()
        work, arguments = calls.get()
        try:
            for item in work(*arguments):
                reply("item", item)
        except OmoideError as error:
            reply("end", error)
        except Exception as error:
            reply("end", CrashError(type(error).__name__))
        else:
            reply("end", None)


def _listen(requests: IO[bytes], calls: queue.SimpleQueue[Any]) -> None:
    """Ends the process once its parent has gone, even in the middle of a call."""
    try:
        while True:
            calls.put(pickle.load(requests))
    finally:
        os._exit(1)
