"""The server's handle on the process that runs one job. `worker.py` is that process's program."""

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from omoide.core.caps import Cap, Watchdog
from omoide.models.threads import thread_limit, usable_cores

# With -m, the worker would not know the classes of the pickled task as its own.
_PROGRAM = "from omoide.server.services.jobs.worker import main; main()"


class JobProcess:
    def __init__(self, folder: Path, task: object) -> None:
        threads = max(1, min(thread_limit(), usable_cores() // 2))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Its temporary files go with the job's, even if it is killed.
            env=os.environ | {"OMP_NUM_THREADS": str(threads), "TMPDIR": str(folder)},
            start_new_session=True,  # Ctrl-C is for the server, which then ends it.
        )
        self._task = task
        self.exceeded: str | None = None  # the limit at which it was killed

    def messages(self, cap: Cap) -> Iterator[dict[str, Any]]:
        """Send the task, and yield the process's status messages until it ends."""
        assert self._process.stdin and self._process.stdout
        watchdog = None
        try:
            with ExitStack() as stack:
                self.send(self._task)
                for line in self._process.stdout:
                    if not line.endswith(b"\n"):  # It was killed as it wrote.
                        break
                    if "pid" in (message := json.loads(line)):
                        watchdog = stack.enter_context(Watchdog(message["pid"], cap))
                    else:
                        yield message
                self._process.wait()
        finally:
            self.kill()
            self._process.stdout.close()
            with suppress(OSError):
                self._process.stdin.close()
            self.exceeded = watchdog.exceeded if watchdog else None

    def send(self, message: object) -> None:
        assert self._process.stdin
        with suppress(OSError):  # It has died, which ends its messages.
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def kill(self) -> None:
        """Kill the process. An import is one transaction, so nothing is left half done."""
        self._process.kill()
        self._process.wait()
