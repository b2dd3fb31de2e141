"""The real command in processes of its own, forked from a server that has done the imports."""

import multiprocessing
import os
import sys
import tempfile
import traceback
from contextlib import ExitStack, suppress
from functools import cache
from multiprocessing import forkserver
from typing import NamedTuple
from unittest import mock

import pytest

PATIENCE_SECONDS = 180
_SETTINGS = {
    "OMP_NUM_THREADS": "1",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_VERBOSITY": "error",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}


class Refusal(Exception):
    """This system does not let a test set up its conditions."""


class Result(NamedTuple):
    status: int
    output: str
    errors: str

    def complaint(self):
        """The one sentence of a run that failed as it should."""
        assert self.status == 1, self
        assert "Traceback" not in self.errors, self.errors
        last = self.errors.splitlines()[-1]
        assert last.startswith("omoide: ") and "; " in last and last.endswith("."), last
        assert "None" not in last
        return last


@cache
def _context():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["faults.preloaded"])
    with mock.patch.dict(os.environ, _SETTINGS, PYTHONPATH=os.pathsep.join(sys.path)):
        forkserver.ensure_running()
    return context


class Child:
    """It runs `work(*arguments)`, a generator, in `home` and under `conditions`.

    A condition gives a context manager. Both must be importable, and so lie in no test module.
    """

    def __init__(self, home, work, *arguments, conditions=()):
        self._pipe, theirs = _context().Pipe(duplex=False)
        environment = os.environ | _SETTINGS | {"OMOIDE_CACHE": str(home / "cache")}
        self._process = _context().Process(
            target=_live, args=(theirs, home, environment, conditions, work, arguments), daemon=True
        )
        self._process.start()
        theirs.close()
        self._receive()  # From here on, it is at work.

    def kill(self):
        self._process.kill()

    def results(self):
        """All that it reported, until it ended or was killed."""
        found = []
        with suppress(EOFError):
            while True:
                found.append(self._receive())
        self._process.join()
        self.status = self._process.exitcode
        return found

    def _receive(self):
        if not self._pipe.poll(PATIENCE_SECONDS):
            self.kill()
            pytest.fail("The process hangs.")
        message = self._pipe.recv()
        if isinstance(message, Refusal):
            pytest.skip(str(message))
        if isinstance(message, Exception):
            raise message
        return message


def _live(pipe, home, environment, conditions, work, arguments):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(home)
    try:
        with ExitStack() as stack:
            for condition in conditions:
                stack.enter_context(condition())
            pipe.send(None)
            for result in work(*arguments):
                pipe.send(result)
    except Refusal as refusal:
        pipe.send(refusal)
    except Exception:
        pipe.send(AssertionError(traceback.format_exc()))


def commands(*lines):
    from omoide.cli.main import main

    for line in lines:
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            os.dup2(output.fileno(), 1)
            os.dup2(errors.fileno(), 2)
            sys.argv, status = ["omoide", *map(str, line)], 0
            try:
                main()
            except SystemExit as exit:
                status = exit.code or 0
            except Exception:
                status = traceback.format_exc()
            if isinstance(status, str):
                print(status, file=sys.stderr, flush=True)
                status = 1
            output.seek(0), errors.seek(0)
            result = Result(status, output.read().decode(), errors.read().decode())
        yield result


def attempt(home, *lines, conditions=()):
    child = Child(home, commands, *lines, conditions=conditions)
    results = child.results()
    assert child.status == 0
    return results


def outputs(home, *lines, conditions=()):
    """Of commands that must succeed."""
    results = attempt(home, *lines, conditions=conditions)
    for result in results:
        assert result.status == 0, result.errors
    return [result.output for result in results]
