"""A call in a child process, which may take only so much memory and time."""

import os
import re
import resource
from contextlib import contextmanager
from pathlib import Path

from faults.children import Child, Refusal

from omoide.core.errors import OmoideError

MEMORY_BYTES = 1 << 30
SECONDS = 20  # of the processor's time, so that a busy machine changes nothing


def cap_memory(pid):
    """From now on, the process may take MEMORY_BYTES more."""
    held = int(re.search(r"VmData:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) << 10
    resource.prlimit(pid, resource.RLIMIT_DATA, (held + MEMORY_BYTES,) * 2)


@contextmanager
def _caps():
    if not hasattr(resource, "prlimit"):
        raise Refusal("Memory is capped only on Linux.")
    cap_memory(os.getpid())
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    yield


def _outcome(call, arguments):
    try:
        call(*arguments)
    except OmoideError as error:
        yield str(error)
    else:
        yield ""


def refusal_of(home, call, *arguments):
    """The message of the OmoideError that the call raises; empty if it returns."""
    child = Child(home, _outcome, call, arguments, conditions=[_caps])
    results = child.results()
    assert results, f"The child ran out of time or memory, and ended with {child.status}."
    return results[0]
