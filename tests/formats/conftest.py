import itertools
import os
import subprocess
import time

import pytest

import omoide
from omoide.core.results import Translation
from omoide.tasks.fill import task as fill_task


@pytest.fixture
def model(monkeypatch):
    """The fake model's answers, by source. Other texts get a star, and their count."""
    answers = {}

    class FakeTranslator(omoide.Translator):
        def answer(self, requests):
            return [self.one(request) for request in requests]

        def stream(self, requests):
            return map(self.one, requests)

        def one(self, request):
            match = self.match(request.text, request.context)
            if match and match.score == 1 and request.count is None:
                return super().answer([request])[0]
            core = request.text.strip()
            starred = f"*{core}" + ("" if request.count is None else f" for {request.count}")
            text = answers.get(request.text, request.text.replace(core, starred))
            return Translation(request.text, text, (), match, (), ())

    monkeypatch.setattr(fill_task, "Translator", FakeTranslator)
    return answers


@pytest.fixture
def fill(tmp_path, model):
    """Fills a text saved under a name. Returns the output, and keeps the report as `.report`."""
    memory = omoide.Memory.open(tmp_path / "memory", create=True)
    clock = itertools.count(time.time_ns() + 10**12, 10**9)

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            # The system's clock may not tick between two writes.
            os.utime(path, ns=(now := next(clock), now))
        return path

    def run(name, content, output=None, earlier=None, to="de", **options):
        source, destination = save(name, content), save(output or name, earlier)
        run.report = omoide.fill(source, destination, memory, languages=(None, to), **options)
        run.actions = {
            unit.key or unit.translations[0].source: unit.action for unit in run.report.units
        }
        written = destination.read_bytes()
        return written if isinstance(content, bytes) else written.decode()

    run.memory, run.save = memory, save
    return run


@pytest.fixture
def msgfmt(tmp_path):
    def check(name):
        command = ["msgfmt", "-c", "--use-fuzzy", "-o", tmp_path / "out.mo", tmp_path / name]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        assert result.returncode == 0, result.stderr

    return check


@pytest.fixture
def write(tmp_path):
    """Makes a file of the given text (as UTF-8) or bytes, and returns its path."""

    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
