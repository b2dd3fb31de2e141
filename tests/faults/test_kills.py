"""SIGKILL at any moment loses nothing that was acknowledged, and the next run ends the work."""

import os
import random
import shutil
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from faults.children import Child, commands, outputs
from faults.conditions import killed_before_change
from faults.household import AS_IF_LARGE, entries, household_fixture  # noqa: F401

from omoide.core.cache import PARTIAL, replacing


@dataclass(frozen=True)
class Work:
    kills: int  # in the full form
    lines: list[tuple]
    state: Callable[[Path], object] = entries  # Each line must change it wholly or not at all.
    checks: tuple[tuple, ...] = ()  # commands whose output must be that of an unbroken run
    converted: bool = True


def adding(household):
    files = [("add", "pairs", household.file_of_pairs(1500, seed)) for seed in (1, 2)]
    one = "add", "pairs", "--source", "Try again", "--target", "erneut"
    return Work(20, [files[0], one, files[1]], checks=(household.translate("fuzzy"),))


def removing(household):
    lines = [("remove", "passages", *range(first, first + 5)) for first in (1, 11, 21)]
    lines.append(("remove", "pairs", "--origin", household.file_of_pairs(40, 0)))
    return Work(15, lines, checks=(household.search("bm25"),))


def indexing(household):
    lines = [
        ("index", "pairs", "--model", household.translator),
        ("index", "passages", "--retriever", household.encoder),
        ("index", "passages", "--model", household.writer, "--method", "knn-lm"),
    ]
    checks = household.translate(), household.search("hybrid"), household.perplexity("knn-lm")
    return Work(25, lines, checks=checks)


def filling(household):
    def filled(home):
        return [path.read_text() for path in home.glob("*.po")]

    return Work(10, [household.fill()], filled)


def converting(household):
    line = household.translate(memory=household.tmx)
    return Work(15, [line], checks=(line,), converted=False)


def training(household):
    return Work(15, [household.train(steps=4)])


def trained(home):
    files = (path for path in sorted(home.glob("trained/**/*")) if path.is_file())
    return {p.name: p.name != "report.json" and p.read_bytes() for p in files}  # It holds a time.


def leftovers(home):
    """Those with work in them. One that holds just its lock is given time."""
    found = [*home.rglob(f"{PARTIAL}*/*"), *home.glob(".*.tmp")]
    return [path for path in found if not path.name.endswith(".lock")]


def pytest_generate_tests(metafunc):
    if "make" in metafunc.fixturenames:
        more = [removing, filling] * metafunc.config.getoption("--full")
        metafunc.parametrize("make", [adding, indexing, converting, training, *more])


def test_a_killed_command_loses_nothing_and_can_be_repeated(make, household, full, tmp_path):
    work, chance, tally = make(household), random.Random(make.__name__), tmp_path / "tally"
    counting = [AS_IF_LARGE, partial(killed_before_change, None, tally)]
    home, seconds, changes = household.home(work.converted), 0, 0
    states = [work.state(home)]
    for line in work.lines:
        child, started = Child(home, commands, line, conditions=counting), time.monotonic()
        assert [result.status for result in child.results()] == [0]
        seconds, changes = seconds + time.monotonic() - started, changes + int(tally.read_text())
        states.append(work.state(home))
    expected = outputs(home, *work.checks, conditions=[AS_IF_LARGE]), trained(home)

    def killed(by_the_clock):
        """The clock strikes inside SQLite and the networks; a count strikes between two files."""
        for tries in range(50):
            home, conditions = household.home(work.converted), [AS_IF_LARGE]
            if not by_the_clock:
                conditions.append(partial(killed_before_change, chance.randint(1, changes), tally))
            child = Child(home, commands, *work.lines, conditions=conditions)
            if by_the_clock:
                time.sleep(chance.uniform(0, seconds) * 0.8**tries)
                child.kill()
            results = child.results()
            assert not any(result.status for result in results), results
            if child.status == -signal.SIGKILL and len(results) < len(work.lines):
                return home, len(results)
            shutil.rmtree(home)
        raise AssertionError("No kill lands in the work.")

    for number in range(work.kills if full else 1):
        home, done = killed(by_the_clock=number % 2 == (make is not adding))
        state = work.state(home)
        assert state in states[done : done + 2]
        rest = work.lines[done + (state != states[done]) :]
        found = outputs(home, *rest, *work.checks, conditions=[AS_IF_LARGE])[len(rest) :]
        assert (found, trained(home)) == expected
        assert work.state(home) == states[-1]
        assert leftovers(home) == []
        shutil.rmtree(home)


def test_a_partial_folder_goes_only_when_its_process_has(tmp_path):
    def others():
        with replacing(tmp_path / "other") as path:
            path.touch()
        return {path.name for path in tmp_path.glob(f"{PARTIAL}*")}

    with replacing(tmp_path / "file") as living:
        living.write_text("whole")
        shutil.copytree(living.parent, tmp_path / f"{PARTIAL}killed")
        (starting := tmp_path / f"{PARTIAL}starting").mkdir()
        assert others() == {living.parent.name, starting.name}
        for folder in living.parent, starting:
            os.utime(folder, (0, 0))
        assert others() == {living.parent.name}
    assert ((tmp_path / "file").read_text(), others()) == ("whole", set())
