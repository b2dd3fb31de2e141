"""Putting off Ctrl-C until a piece of work is whole."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def deferring_interrupts() -> Iterator[None]:
    """Run the handler of SIGINT or SIGTERM after the block. Only the main thread has handlers."""
    received: list[int] = []
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in signal.SIGINT, signal.SIGTERM:
                if callable(handler := signal.getsignal(number)):
                    restore.callback(signal.signal, number, handler)
                    signal.signal(number, lambda number, _: received.append(number))
        yield
    if received:
        signal.raise_signal(received[0])
