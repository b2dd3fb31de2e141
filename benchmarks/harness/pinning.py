"""Holding a benchmark, and every library in it, to some cores of a named processor. Linux only."""

import os
import re
import sys
from pathlib import Path

from omoide.models.threads import thread_limit

_INSTRUCTIONS = "avx2", "avx512f", "avx512_vnni", "avx_vnni", "amx_int8", "asimddp", "i8mm"


def pin(count: int) -> None:
    """Start this script again on `count` cores, since libraries size their pools as they load."""
    cores = sorted(os.sched_getaffinity(0))
    if not 1 <= count <= len(cores):
        sys.exit(f"--cores is {count}; choose from 1 to {len(cores)}.")
    if len(cores) > count or os.environ.get("OMP_NUM_THREADS") != str(count):
        os.sched_setaffinity(0, cores[-count:])  # The first core serves most interrupts.
        os.execve(sys.executable, sys.orig_argv, os.environ | {"OMP_NUM_THREADS": str(count)})


def description() -> str:
    listed = Path("/proc/cpuinfo").read_text()
    name = re.search(r"^model name\s*: (.*)", listed, re.MULTILINE)
    instructions = ", ".join(each for each in _INSTRUCTIONS if each in listed.split())
    return (
        f"{name[1] if name else os.uname().machine} ({instructions}), "
        f"cores {sorted(os.sched_getaffinity(0))}, thread limit {thread_limit()}"
    )
