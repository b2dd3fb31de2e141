"""Caps on jobs, cancelling them, and uploads that share a name."""

import os
import sqlite3
import time
from contextlib import closing
from contextvars import copy_context

import pytest
from faults.oversized import pdf_of_nested_forms
from server.threaded import threaded
from serving import finished

from omoide.server.http.api_keys import Grant
from omoide.server.services.tenants import Tenant, current_tenant

READ, WRITE = "a-key-that-reads", "a-key-that-writes"


def upload(http, name, content, **query):
    return http.post("/api/memories/1/imports", params={"name": name, **query}, content=content)


def endless_import(http, memory, client=None):
    """Its file is a pipe that nobody writes to."""
    jobs, context = http.service.jobs, copy_context()
    context.run(current_tenant.set, Tenant(client))
    job = context.run(jobs.open, http.service.workspaces[None], "a.csv")
    os.mkfifo(job.input)
    jobs.start_import(job, memory, (None, None))
    return job


def until(http, id, reached):
    while not reached(job := http.get(f"/api/jobs/{id}").json()):
        assert job["state"] in ("waiting", "running"), job
        time.sleep(0.02)


def test_running_and_waiting_imports_are_cancelled_and_leave_nothing(memory_of):
    memory = memory_of({"Save": "Sichern"})
    before = memory.revision(), sorted(memory.path.iterdir())
    with threaded({None: [memory.path]}, {READ: Grant(False), WRITE: Grant()}) as http:
        http.headers["Authorization"] = f"Bearer {WRITE}"
        rows = "".join(f'{{"source": "Lid {n}", "target": "Deckel"}}\n' for n in range(400_000))
        ids = [upload(http, "a.jsonl", content).json()["id"] for content in (rows, rows[:39])]
        until(http, ids[0], lambda job: job["done"] > 0)
        refused = http.delete(f"/api/jobs/{ids[0]}", headers={"Authorization": f"Bearer {READ}"})
        assert refused.status_code == 403
        for id in (*reversed(ids), ids[0]):
            assert http.delete(f"/api/jobs/{id}").json()["state"] == "cancelled"
        assert (memory.revision(), sorted(memory.path.iterdir())) == before
        assert not any(http.service.jobs._folder.iterdir())
        done = finished(http, upload(http, "a.csv", "en,de\nCup,Tasse\n"))
        assert (done["state"], http.delete(f"/api/jobs/{done['id']}").status_code) == ("done", 409)


def test_an_import_that_has_begun_to_store_is_not_called_cancelled(memory_of):
    memory = memory_of({"Save": "Sichern"})
    with threaded({None: [memory.path]}) as http:
        with closing(sqlite3.connect(memory.path / "entries.sqlite")) as writer:
            writer.execute("BEGIN IMMEDIATE")
            reply = upload(http, "a.csv", "en,de\nCup,Tasse\n")
            until(http, id := reply.json()["id"], lambda job: job["stage"] == "Storing")
            assert http.delete(f"/api/jobs/{id}").status_code == 409
        assert finished(http, reply)["result"]["added"] == 1


def test_the_jobs_of_one_share_do_not_hold_up_those_of_another(memory_of):
    ours, theirs = memory_of({"Save": "Sichern"}), memory_of(name="theirs")
    with threaded({None: [ours.path]}) as http:
        endless = [endless_import(http, theirs, "greedy") for _ in range(17)]
        assert finished(http, upload(http, "a.csv", "en,de\nCup,Tasse\n"))["state"] == "done"
        assert [job.state for job in endless] == ["running"] + ["waiting"] * 16


def test_a_job_is_stopped_at_its_limit_of_time(memory_of):
    memory = memory_of()
    with threaded({None: [memory.path]}, job_seconds=0.1) as http:
        assert "seconds, the limit for a job" in endless_import(http, memory).future.result().error


def test_a_job_is_stopped_at_its_limit_of_memory(memory_of):
    memory = memory_of({"Save": "Sichern"})
    with threaded({None: [memory.path]}, job_memory=1 << 20) as http:
        job = finished(http, upload(http, "a.csv", "en,de\n" + "Cup,Tasse\n" * 500_000))
    assert job["error"].startswith("a.csv needs more than 1 MiB of memory")
    assert len(memory) == 1


def test_a_document_has_its_own_cap_in_a_job(passages_of):
    with threaded({None: [passages_of().path]}) as http:
        job = finished(http, upload(http, "plan.pdf", pdf_of_nested_forms()))
    assert job["error"].startswith("plan.pdf needs more than 256 MiB")


def test_an_import_takes_the_stated_columns_and_encoding_and_tells_what_it_read(memory_of):
    memory = memory_of({"Save": "Sichern"})
    with threaded({None: [memory.path]}) as http:
        table = "1,Size,Größe\n".encode("mac-roman")
        job = finished(http, upload(http, "a.csv", table, columns="2,3", encoding="mac-roman"))
    assert memory.lookup("Size").target == "Größe"
    assert ("Größe" in job["notices"][0], job["warnings"]) == (True, [])


def test_uploads_of_one_name_are_kept_unless_one_is_replaced(passages_of):
    memory = passages_of()
    with threaded({None: [memory.path]}) as http:

        def name_of(text, name="README.md", **query):
            return finished(http, upload(http, name, text, **query))["result"]["file"]

        assert [name_of(text) for text in "ABA"] == ["README.md", "README (2).md", "README.md"]
        refused = upload(http, "README.md", "C", refuse_namesake=True)
        assert refused.status_code == 409
        assert refused.json()["namesakes"] == ["README.md", "README (2).md"]
        assert name_of("B", refuse_namesake=True) == "README (2).md"
        assert name_of("C", replace=True) == "README.md"
        assert name_of("A") == "README (3).md"
        assert finished(http, upload(http, "README.md", "\0", replace=True))["state"] == "failed"
    assert {each.text: each.origin.file for each in memory} == {
        "C": "uploads/README.md",
        "B": "uploads/README (2).md",
        "A": "uploads/README (3).md",
    }


@pytest.mark.parametrize("route", ["api", "modernmt"])
def test_files_of_pairs_with_one_name_are_two_origins(route, memory_of):
    memory = memory_of()
    with threaded({None: [memory.path]}, languages=("en", "de")) as http:
        for word in "Lid", "Cup", "Lid":
            sides = (f'<tuv xml:lang="{c}"><seg>{word} {c}</seg></tuv>' for c in ("en", "de"))
            tmx = f"<tmx><body><tu>{''.join(sides)}</tu></body></tmx>"
            if route == "api":
                finished(http, upload(http, "a.tmx", tmx))
            else:
                http.post("/memories/1/content", files={"tmx": tmx}).raise_for_status()
    assert list(memory.origins().values()) == [1, 1]


def test_a_namesake_of_pairs_disagrees_and_a_replacement_decides(memory_of):
    memory = memory_of({"Save": "Sichern"})
    with threaded({None: [memory.path]}) as http:

        def warnings(target, **query):
            reply = upload(http, "a.csv", f"en,de\nLid,{target}\n", **query)
            return finished(http, reply)["warnings"]

        assert warnings("Deckel") == warnings("Kappe", replace=True) == []
        assert memory.lookup("Lid").target == "Kappe"
        (warning,) = warnings("Haube")
    assert '"Haube" (a (2).csv:2)' in warning and '"Kappe" (a.csv:2)' in warning
