"""Joining a Ray cluster, or starting one that only this machine can reach."""

import logging
import os
import socket
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout
from importlib.util import find_spec
from typing import TextIO, cast
from urllib.parse import urlsplit

from omoide.core.errors import ClusterError, InputError
from omoide.core.workers import using

LOCAL = "local"
_TIMEOUT_SECONDS = 10

ON_LOOPBACK = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On every system, this binds Ray to loopback.
    "RAY_USAGE_STATS_ENABLED": "0",
    # Even so, Ray asks the clouds' metadata addresses where it runs. A proxy with no host stops it.
    "http_proxy": "http://",
    "no_proxy": "",
    "NO_PROXY": "",
}


@contextmanager
def joined(
    address: str | None, shards: int | None = None, device: str | None = None
) -> Iterator[None]:
    """Send long jobs to a Ray cluster inside the block. Without an address, they run locally."""
    if shards is not None and address is None:
        raise InputError("‹shards› splits a store over a cluster; pass ‹ray› too.")
    if shards is not None and shards < 1:
        raise InputError(f"The number of shards is {shards}; choose 1 or more.")
    if address is None:
        yield
        return
    if not (find_spec("ray") and find_spec("pydantic")):
        raise ClusterError("‹ray› needs Ray; install it with `pip install 'omoide[ray]'`.")
    with redirect_stdout(cast(TextIO, _MainThreadStdout(sys.stdout))), ExitStack() as stack:
        _connect(address)
        import ray

        from omoide.cluster.driver import Driver

        # It prints the reports that it has held back.
        stack.callback(_quietly, ray.shutdown)
        with Driver(shards, on_gpus=(device or "").startswith("cuda")) as driver, using(driver):
            yield


def _quietly(call: Callable[[], object]) -> None:
    with redirect_stdout(sys.stderr):
        call()


class _MainThreadStdout:
    """Sends other threads' output to standard error, since Ray's threads print their notices."""

    def __init__(self, output: TextIO) -> None:
        self._output, self._owner = output, threading.get_ident()

    def __getattr__(self, name: str) -> object:
        return getattr(self._output if threading.get_ident() == self._owner else sys.stderr, name)


def _connect(address: str) -> None:
    if address not in (LOCAL, "auto"):
        _require_reachable(address)
    with _environment(ON_LOOPBACK if address == LOCAL else {}):
        import ray

        try:
            ray.init(
                address,
                include_dashboard=False,
                log_to_driver=False,
                logging_level=logging.CRITICAL,
            )
        except Exception as error:  # Ray has no one kind for what can go wrong here.
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise ClusterError(
                f"Ray could not {'start' if address == LOCAL else f'join {address}'} ({cause}); "
                "check it with `ray status`, on a node of the cluster."
            ) from error


@contextmanager
def _environment(changes: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in changes if name in os.environ}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name in changes:
            os.environ.pop(name, None)
        os.environ.update(before)


def _require_reachable(address: str) -> None:
    """Fail at once on a wrong address, which Ray itself would retry for many minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and port):
        raise InputError(f"‹ray› is {address!r}; pass local, auto or the head's HOST:PORT.")
    try:
        socket.create_connection((host, port), _TIMEOUT_SECONDS).close()
    except OSError as error:
        raise ClusterError(
            f"No cluster answers at {address}; check the address, or start one with `ray start`."
        ) from error
