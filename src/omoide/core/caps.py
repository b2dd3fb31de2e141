"""Caps on the memory and time of a child process.

The parent measures the child and kills it, which works alike on Linux, macOS and Windows and tells
which cap was reached. Resource limits would not do: macOS ignores those on memory, Windows has
none, and CUDA reserves far more address space than it uses.
"""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, Self

import psutil

MIB = 1 << 20
GIB = 1 << 30
_INTERVAL = 0.02  # seconds between measurements


@dataclass(frozen=True)
class Cap:
    memory: int  # resident bytes
    seconds: float
    clock: Literal["processor", "wall"] = "processor"


class Watchdog:
    """Within its block, kills a process that uses more than the cap beyond what it had used.

    `exceeded` then names the limit, as in "256 MiB of memory".
    """

    def __init__(self, pid: int, cap: Cap) -> None:
        self.exceeded: str | None = None
        self._cap, self._stop = cap, threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._process: psutil.Process | None = None
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            self._before, self._process = self._usage(process), process

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def _usage(self, process: psutil.Process) -> tuple[int, float]:
        seconds = time.monotonic() if self._cap.clock == "wall" else sum(process.cpu_times()[:2])
        return process.memory_info().rss, seconds

    def _watch(self) -> None:
        with suppress(psutil.NoSuchProcess):
            while self._process and not self._stop.wait(_INTERVAL):
                memory, seconds = self._usage(self._process)
                if memory - self._before[0] > self._cap.memory:
                    self.exceeded = f"{self._cap.memory // MIB:,} MiB of memory"
                elif seconds - self._before[1] > self._cap.seconds:
                    kind = " of processor time" if self._cap.clock == "processor" else ""
                    self.exceeded = f"{self._cap.seconds:,.0f} seconds{kind}"
                if self.exceeded:
                    self._process.kill()
                    return


def resident_bytes(pid: int) -> int:
    """The memory that a process uses; 0 if it has ended."""
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).memory_info().rss
    return 0


def machine_bytes() -> int:
    return psutil.virtual_memory().total
