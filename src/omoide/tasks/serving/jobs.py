"""Importing and filling files beside a server's requests.

Each job has a process of its own: parsing holds Python's lock, and would stall every decoding step.
"""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from omoide.core.entries import Sides
from omoide.core.errors import InputError
from omoide.formats.files import extension
from omoide.memory.memory import Memory
from omoide.tasks.serving.batching import Lane
from omoide.tasks.serving.errors import BusyError, NotFoundError
from omoide.tasks.serving.workspace import Stack, Workspace

PLACES = 16  # for imports that wait, and for fills
KEPT_JOBS = 256
KEPT_SECONDS = 3600  # after a job has ended

_UNFIT = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"|?*\u202a-\u202e\u2066-\u2069\ud800-\udfff]')


@dataclass(eq=False)
class Job:
    id: str
    owner: Workspace
    folder: Path
    name: str  # of the file, as it was sent
    state: Literal["waiting", "running", "done", "failed"] = "waiting"
    stage: str | None = None
    done: int = 0
    total: int | None = None
    result: dict[str, Any] | None = None
    error: str | None = None
    notices: list[str] = field(default_factory=list)
    output: Path | None = None
    ended: float | None = None

    @property
    def input(self) -> Path:
        return self.folder / "received" / self.name  # A folder such as "in" would name a language.

    def without_folders(self, message: str) -> str:
        """Messages name the file as it was sent, and not where it lies here."""
        for folder in self.input.parent, self.folder:
            message = message.replace(f"{folder}{os.sep}", "")
        return self.owner.without_folders(message)


class Jobs:
    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="omoide-jobs-"))
        self._imports, self._fills = Lane(PLACES), Lane(PLACES)
        self._jobs: dict[str, Job] = {}
        self._processes: set[subprocess.Popen[str]] = set()
        self._lock = threading.Lock()
        self._is_closed = False

    def open(self, owner: Workspace, name: str) -> Job:
        """A job whose `input` is yet to be written. Of `name`, only a safe last part is kept."""
        name = _UNFIT.sub("_", re.split(r"[/\\]", name)[-1]).strip(" .")
        if not name or len(name.encode()) > 200:
            raise InputError("The file's name is empty or too long; send one such as memory.tmx.")
        with self._lock:
            self._forget_old()
            if sum(job.ended is None for job in self._jobs.values()) >= 2 * PLACES:
                raise BusyError(f"{2 * PLACES} files are in work already; try again shortly.")
            id = secrets.token_hex(16)
            job = self._jobs[id] = Job(id, owner, self._folder / id, name)
        job.input.parent.mkdir(parents=True)
        return job

    def get(self, owner: Workspace, id: str) -> Job:
        if not (job := self._jobs.get(id)) or job.owner is not owner:
            raise NotFoundError("There is no such job, or it ended long ago; send the file again.")
        return job

    def discard(self, job: Job) -> None:
        self._jobs.pop(job.id, None)
        shutil.rmtree(job.folder, ignore_errors=True)

    def start_import(self, job: Job, memory: Memory, languages: Sides) -> Future[Sequence[Job]]:
        orders = {
            "memory": str(memory.path),
            "languages": languages,
            "origin": f"uploads/{job.name}",
        }
        return self._start(self._imports, job, {"chore": "import", **orders})

    def start_fill(self, job: Job, stack: Stack) -> Future[Sequence[Job]]:
        choices = job.owner.choices
        # A name such as en.json states a language, so the output gets that of its own.
        ending = {"": ".txt", ".pot": ".po"}.get(kind := extension(job.input), kind)
        packing = ".gz" if job.name.lower().endswith(".gz") else ""
        job.output = job.folder / f"{stack.languages.target}{ending}{packing}"
        orders = {
            "output": str(job.output),
            "memories": [str(memory.path) for memory in stack.memories],
            "languages": stack.languages,
            "model": choices.model_for(stack.languages),
            "beam": choices.beam,
            "glossary": choices.glossary and str(choices.glossary),
            "engine": choices.engine,
            "device": choices.device,
        }
        return self._start(self._fills, job, {"chore": "fill", **orders})

    def close(self) -> None:
        self._imports.close()
        self._fills.close()
        with self._lock:
            self._is_closed = True
        for process in list(self._processes):
            process.kill()  # An import is one transaction, so it leaves nothing half done.
            process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _start(self, lane: Lane, job: Job, orders: dict[str, Any]) -> Future[Sequence[Job]]:
        try:
            return lane.submit(lambda _: [self._run(job, orders)], [job])
        except BusyError:
            self.discard(job)
            raise

    def _run(self, job: Job, orders: dict[str, Any]) -> Job:
        job.state = "running"
        try:
            with self._process(job) as process:
                assert process.stdin and process.stdout
                with process.stdin:
                    json.dump(orders | {"file": str(job.input)}, process.stdin)
                for line in process.stdout:
                    _note(job, json.loads(line))
            self._processes.discard(process)
        finally:
            shutil.rmtree(job.input.parent, ignore_errors=True)
            if job.result is None:
                job.error = job.error or "The work stopped early; see the server's log."
            job.state, job.ended = "failed" if job.error else "done", time.monotonic()
        return job

    def _process(self, job: Job) -> subprocess.Popen[str]:
        threads = max(1, (os.cpu_count() or 1) // 2)
        with self._lock:
            if self._is_closed:
                raise BusyError("The server is stopping; send the file again later.")
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "omoide.tasks.serving.chores"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                # Its temporary files go with the job's, even if it is killed.
                env=os.environ | {"OMP_NUM_THREADS": str(threads), "TMPDIR": str(job.folder)},
                start_new_session=True,  # Ctrl-C is for the server, which then ends it.
            )
            self._processes.add(process)
        return process

    def _forget_old(self) -> None:
        ended = [(job.ended, job) for job in self._jobs.values() if job.ended]
        for place, (when, job) in enumerate(reversed(ended)):
            if place >= KEPT_JOBS or time.monotonic() - when > KEPT_SECONDS:
                self.discard(job)


def _note(job: Job, changes: dict[str, Any]) -> None:
    for name, value in changes.items():
        value = job.without_folders(value) if isinstance(value, str) else value
        if name == "notice":
            job.notices.append(value)
        else:
            setattr(job, name, value)
