"""Running the application under uvicorn until the process is told to stop."""

import atexit
import logging
import os
import re
import signal
import socket
import sys
import threading
from concurrent.futures import wait
from contextlib import closing, suppress
from typing import NoReturn

import uvicorn

from omoide.core.caps import MIB
from omoide.core.errors import InputError
from omoide.server.app import make_app
from omoide.server.http.api_keys import ApiKeys
from omoide.server.http.connections import TimeoutProtocol, raise_open_files_limit
from omoide.server.http.middleware import is_loopback
from omoide.server.services.service import Service

logger = logging.getLogger(__name__)

GRACE = 5  # seconds in which requests may end, once the server is told to stop
_ADDRESS = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d+)?(/[^\s?#]*)?", re.IGNORECASE)


def listen(host: str, port: int, keys: ApiKeys, public_url: str | None) -> socket.socket:
    if public_url and not _ADDRESS.fullmatch(public_url):
        raise InputError(f"{public_url} is no address; pass one such as https://mt.example.com.")
    if not keys and (public_url or not is_loopback(host)):
        raise InputError(
            f"Others can reach {public_url or host or 'every address'}, so it needs an API key; "
            "pass --keys FILE, or set OMOIDE_API_KEY."
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Port {port} of {host} cannot be used ({(error.strerror or '').split(' (')[0]}); "
            "choose another with --port or --host."
        ) from error
    # Connections inherit this. Without it, a reply's body waits 40 ms for its header's receipt.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    service: Service, listener: socket.socket, keys: ApiKeys, public_url: str | None
) -> NoReturn:
    # uvicorn raises the signal again once it has stopped, and jobs must still be cleared up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    status = 0
    try:
        with closing(service), suppress(SystemExit):
            _run(service, listener, keys, public_url)
    except KeyboardInterrupt:
        status = 130
    # A model cannot be interrupted, and one that still runs would abort Python's own shutdown.
    atexit._run_exitfuncs()
    os._exit(status)


def uvicorn_config(
    service: Service, host: str, keys: ApiKeys, public_url: str | None
) -> uvicorn.Config:
    return uvicorn.Config(
        make_app(service, keys, is_loopback(host), public_url),
        access_log=False,  # Addresses hold keys and users' texts.
        log_level="warning",
        lifespan="off",
        http=TimeoutProtocol,
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=GRACE,
        h11_max_incomplete_event_size=MIB,  # ModernMT and tmserver put the text in the address.
    )


def _run(service: Service, listener: socket.socket, keys: ApiKeys, public_url: str | None) -> None:
    host, port, *_ = listener.getsockname()
    raise_open_files_limit()
    loading = service.warm_up()
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
    for name, workspace in service.workspaces.items():
        served = [*map(str, workspace.pairs())]
        served += [f"corrections ({each.target})" for each in workspace.corrected()]
        served += ["documents"] * any(m.kind == "passages" for m in workspace.memories)
        if served or workspace.memories:
            place = f"{address}{name}/" if name else address
            logger.info("Serving %s at %s", ", ".join(served) or "an empty memory", place)

    def tell_when_loaded() -> None:
        wait(loading)
        logger.info("Ready.")

    threading.Thread(target=tell_when_loaded, daemon=True).start()
    uvicorn.Server(uvicorn_config(service, host, keys, public_url)).run([listener])
