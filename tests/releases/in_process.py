"""The command and the server in this process, which spares each call the import of torch."""

import io
import json
from contextlib import closing, contextmanager, redirect_stdout

import typer
from starlette.testclient import TestClient

from omoide.cli.main import app
from omoide.server.app import make_app
from omoide.server.http.api_keys import ApiKeys
from omoide.server.services.config import ServerConfig
from omoide.server.services.service import Service

OMOIDE = typer.main.get_command(app)


def command(*arguments):
    with redirect_stdout(io.StringIO()) as printed:
        OMOIDE.main([*map(str, arguments)], standalone_mode=False)
    return printed.getvalue()


def records(*arguments):
    return [json.loads(line) for line in command(*arguments, "--json").splitlines()]


@contextmanager
def served(*memories, **choices):
    with closing(Service({None: memories}, ServerConfig(**choices))) as service:
        yield TestClient(make_app(service, ApiKeys(), True, None), "http://127.0.0.1/")
