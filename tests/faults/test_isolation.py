"""Documents are parsed in a child process, under a cap."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from faults import misbehaving
from faults.oversized import pdf_of_nested_forms
from sample_documents import lines, pdf

import omoide
from omoide.core.caps import GIB, Cap
from omoide.core.errors import InputError
from omoide.core.isolation import CapExceededError, isolated
from omoide.formats.documents.capped import CappedReader
from omoide.formats.io.overrides import override
from omoide.formats.passages import read_passages

AMPLE = Cap(GIB, 60)


def child_pid():
    (pid,) = isolated(AMPLE, misbehaving.tell_pid)
    return pid


def wait_for_end(process):
    while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.02)


def script(source, folder):
    (folder / "script.py").write_text(source)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-W", "error", "script.py"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, cwd=folder, env=environment, **pipes)


def test_a_folder_loses_only_the_document_beyond_the_cap(tmp_path):
    (folder := tmp_path / "documents").mkdir()
    (folder / "a.md").write_text("Before.")
    (folder / "b.pdf").write_bytes(pdf_of_nested_forms())
    (folder / "c.pdf").write_bytes(pdf(lines("After.")))
    memory = omoide.Memory.open(tmp_path / "memory", create=True)
    ((name, cause),) = memory.add_file(folder).failed.items()
    assert (Path(name).name, "256 MiB of memory" in cause) == ("b.pdf", True)
    assert [each.text for each in memory] == ["Before.", "After."]


def test_endless_work_is_stopped():
    with pytest.raises(CapExceededError, match="processor time"):
        list(isolated(Cap(GIB, 0.2), misbehaving.spin))


@pytest.mark.parametrize(("fault", "cause"), [("abort", "Abort"), ("raise", "RecursionError")])
def test_a_crash_of_a_parser_is_that_of_its_file(fault, cause, tmp_path):
    (path := tmp_path / "a.md").write_text(fault)
    with pytest.raises(InputError, match=rf"a\.md crashed its parser \({cause}"):
        list(CappedReader(misbehaving.__name__).read_passages(path))
    assert [each.text for each in read_passages(path)] == [fault]


def test_one_child_serves_many_calls_and_its_notices_arrive(caplog, tmp_path):
    first = child_pid()
    assert caplog.record_tuples == [("omoide.formats.test", 30, "100% of it")]
    (tmp_path / "a.pdf").write_text("No PDF.")
    with pytest.raises(InputError, match="not a PDF"):
        list(read_passages(tmp_path / "a.pdf"))
    assert child_pid() == first != os.getpid()


def test_a_child_that_died_while_idle_is_replaced():
    (child := psutil.Process(child_pid())).kill()
    os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    assert child_pid() != child.pid


def test_readers_do_not_mix_their_passages(tmp_path, monkeypatch):
    for name in "abc":
        (tmp_path / name).mkdir()
        (tmp_path / name / "x.md").write_text(f"# 1\n{name}\n# 2\n{name}")
    for name in "abc":  # Each is abandoned half read.
        monkeypatch.chdir(tmp_path / name)
        assert next(read_passages(Path("x.md"))).text == name
    with ThreadPoolExecutor(3) as pool:
        read = pool.map(lambda name: list(read_passages(tmp_path / name / "x.md")), "abcabc")
    assert ["".join(each.text for each in its) for its in read] == ["aa", "bb", "cc"] * 2


def test_a_stated_encoding_reaches_the_child_and_does_not_stay_there(tmp_path):
    (path := tmp_path / "a.md").write_text("Grüße")
    with override([path], encoding="windows-1252"):
        assert next(read_passages(path)).text == "GrÃ¼ÃŸe"
    assert next(read_passages(path)).text == "Grüße"


def test_a_script_needs_no_main_guard_and_may_fork(tmp_path):
    (tmp_path / "a.md").write_text("Text.")
    source = """
import os, omoide
def add(name):
    print(omoide.Memory.open(name, create=True).add_file("a.md").added, flush=True)
add("first")
if os.fork():
    os.wait()
add(str(os.getpid()))
"""
    assert script(source, tmp_path).communicate()[0] == "1\n1\n1\n"


def test_a_busy_child_ends_with_its_killed_parent(tmp_path):
    source = """
from pathlib import Path
from faults.misbehaving import hang
from omoide.core.isolation import Cap, isolated
list(isolated(Cap(1 << 30, 60), hang, Path("pid").absolute()))
"""
    with script(source, tmp_path) as parent:
        while not ((file := tmp_path / "pid").exists() and file.read_text()):
            assert parent.poll() is None
            time.sleep(0.02)
        child = psutil.Process(int(file.read_text()))
        parent.kill()
    with suppress(psutil.NoSuchProcess):
        wait_for_end(child)
