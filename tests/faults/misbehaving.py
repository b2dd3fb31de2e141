"""Work for a child process, which must be able to import it."""

import logging
import os
import threading


def tell_pid():
    print("This must not reach the parent.", flush=True)
    logging.getLogger("omoide.formats.test").warning("100% of it")
    yield os.getpid()


def spin():
    while True:
        pass


def hang(file):
    file.write_text(str(os.getpid()))
    threading.Event().wait()


def read_passages(path):
    """A parser that fails as the file says."""
    if path.read_text() == "abort":
        os.abort()
    raise RecursionError
