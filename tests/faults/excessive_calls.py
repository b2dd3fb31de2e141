"""Calls of the library, and of the server's queues, that ask for too much."""

import os
import threading

import omoide
from omoide.core.results import Request
from omoide.methods.reading.interface import AskMethod
from omoide.server.services.config import ServerConfig
from omoide.server.services.service import Service


def call(task, path, arguments):
    match task:
        case "translate":
            omoide.Translator(path, method="fuzzy").translate(**arguments)
        case "search":
            omoide.Searcher(path, method="bm25").search(**arguments)
        case "beam":
            omoide.Translator(path, **arguments)
        case "complete":
            omoide.Completer(model=path, engine="torch").complete(**arguments)
        case "ask":
            omoide.Answerer(path, method=AskMethod(**arguments))
        case "queue":
            crowd(path, **arguments)


def crowd(path, kind):
    """Submit work that never ends, until the server's queue for it is full."""

    def never(*_):
        threading.Event().wait()

    def endless_job():
        job = service.jobs.open(workspace, "a.txt")
        os.mkfifo(job.input)
        return job

    service = Service({None: [path]}, ServerConfig())
    service.translating.translator, workspace = never, service.workspaces[None]
    stack = workspace.stack("en", "de")
    submit = {
        "small": lambda: service.translating.submit(stack, [Request("a" * 1900)]),
        "large": lambda: service.translating.submit(stack, [Request("a" * 2100)]),
        "reading": lambda: service.documents.submit(never),
        "files": lambda: service.jobs.start_fill(endless_job(), stack),
    }[kind]
    try:
        for _ in range(1000):
            submit()
    finally:
        service.close()
