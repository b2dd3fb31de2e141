"""Slow and greedy clients hold up nobody else."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from select import select

import pytest
from server.threaded import threaded
from serving import finished

from omoide.server.http import admission
from omoide.server.http.api_keys import Grant

READ, WRITE = "a-key-that-reads", "a-key-that-writes"
KEYS = {READ: Grant(may_write=False), WRITE: Grant()}
SAVE = {"q": "Save", "source": "en", "target": "de"}
FORM = "multipart/form-data; boundary=b"
ROUTES = [
    ("/api/fills?name=a.txt", "application/octet-stream"),
    ("/api/memories/1/imports?name=a.csv", "application/octet-stream"),
    ("/api/translate", "application/json"),
    ("/translate", "application/json"),
    ("/translate_file", FORM),
    ("/memories/1/content", FORM),
]


@pytest.fixture
def memories(memory_of):
    return {None: [memory_of({"Save": "Sichern"}).path]}


def connect(http):
    return socket.create_connection((http.base_url.host, http.base_url.port), 60)


def stalled(http, path, kind="application/json", size=100_000):
    """A connection whose body the server has begun to wait for."""
    connection = connect(http)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {size}\r\n"
    connection.sendall(f"{head}Content-Type: {kind}\r\nExpect: 100-continue\r\n\r\n".encode())
    assert connection.recv(1000).startswith(b"HTTP/1.1 100")
    return connection


def last_words(connection):
    with connection, connection.makefile() as stream:
        return stream.read()


@pytest.mark.parametrize("keys", [KEYS, None])
def test_stalled_uploads_take_no_place_of_a_job(keys, memories):
    with threaded(memories, keys) as http, ExitStack() as stack:
        for _ in range(40):
            stack.enter_context(stalled(http, f"/key/{READ}/api/fills?name=a.txt"))
        http.headers["Authorization"] = f"Bearer {WRITE}"
        reply = http.post("/api/memories/1/imports?name=a.csv", content="en,de\nLid,Deckel\n")
        assert finished(http, reply)["result"]["added"] == 1


def test_a_stalled_body_of_any_route_is_refused(memories, monkeypatch):
    monkeypatch.setattr(admission, "TIMEOUT_SECONDS", 0.5)
    with threaded(memories) as http:
        for connection in [stalled(http, *route) for route in ROUTES]:
            reply = last_words(connection)
            assert reply.startswith("HTTP/1.1 408") and "bytes a second" in reply
        assert not any(http.service.jobs._folder.iterdir())
        with connect(http) as connection:
            connection.sendall(b"POST /translate HT")
            assert connection.recv(100) == b""


@pytest.mark.parametrize(("piece", "status"), [(1, b"408"), (2000, b"400")])
def test_a_slow_body_may_outlast_the_deadline_but_a_trickle_may_not(
    piece, status, memories, monkeypatch
):
    monkeypatch.setattr(admission, "TIMEOUT_SECONDS", 1.0)
    with threaded(memories) as http, stalled(http, "/translate", size=30 * piece) as connection:
        for _ in range(30):
            if select([connection], [], [], 0.05)[0]:
                break
            connection.sendall(b"x" * piece)
        assert connection.recv(100).split()[1] == status


def test_a_full_tenant_drops_its_slowest_body_and_no_other_tenants(memories, monkeypatch):
    monkeypatch.setattr(admission, "MOST_REQUESTS", 3)
    with threaded(memories, KEYS) as http, ExitStack() as stack:
        honest = stack.enter_context(stalled(http, f"/key/{WRITE}/api/translate", size=15))
        crowd = [stack.enter_context(stalled(http, f"/key/{n}/translate")) for n in range(4)]
        assert "slowest of 3" in last_words(crowd[0])
        reply = http.post("/translate", json=SAVE | {"api_key": READ})
        assert reply.json() == {"translatedText": "Sichern"}
        honest.sendall(b'{"text":"Save"}')
        assert honest.recv(100).startswith(b"HTTP/1.1 200")


def test_a_tenant_that_is_full_of_work_is_refused(memories, monkeypatch):
    monkeypatch.setattr(admission, "MOST_REQUESTS", 1)
    started, go = threading.Event(), threading.Event()
    with threaded(memories, KEYS) as http, ThreadPoolExecutor() as pool:
        http.service.translating.matches = lambda *_: (started.set(), go.wait(), [])[-1]
        busy = pool.submit(http.get, f"/key/{READ}/tmserver/en/de/unit/a")
        started.wait()
        statuses = [http.get(f"/key/{key}/api/status").status_code for key in (READ, WRITE)]
        go.set()
        assert (statuses, busy.result().status_code) == ([429, 200], 200)


def test_a_tenant_may_upload_only_so_much_at_once(memories, monkeypatch):
    monkeypatch.setattr(admission, "MOST_BYTES", 3 << 20)
    with threaded(memories) as http:
        reply = http.post("/api/fills?name=a.txt", content=b"a" * (4 << 20))
        assert (reply.status_code, "being uploaded" in reply.text) == (429, True)
