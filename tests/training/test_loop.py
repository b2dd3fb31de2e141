import itertools
import json
import math
import signal
import subprocess
import sys

import pytest
import safetensors.torch
import torch

from omoide import OmoideError
from omoide.training import loop, schedule
from omoide.training.folder import SUBFOLDER, RunFolder
from omoide.training.objective import DevScore
from omoide.training.report import TrainingReport
from omoide.training.schedule import Schedule

STEPS = Schedule(steps=12)


class Regression:
    """It has dropout, running statistics, tied weights and a frozen one."""

    learning_rate, steps_per_epoch, metrics, rate_multipliers = 0.05, 4, {}, {"3.bias": 2}

    def __init__(self, before_step=lambda step: 1, identity=None):
        torch.manual_seed(0)
        first, second = torch.nn.Linear(4, 4), torch.nn.Linear(4, 4)
        second.weight, first.bias.requires_grad = first.weight, False
        self.module = torch.nn.Sequential(
            first, torch.nn.Dropout(0.1), torch.nn.BatchNorm1d(4), second
        )
        self.identity, self._before_step = identity or {"method": "regression"}, before_step

    def batch(self, seed, step):
        factor = self._before_step(step)
        return factor * torch.randn(32, 4, generator=torch.Generator().manual_seed(seed + step))

    def loss(self, batch, done):
        return (self.module(batch) - batch).square().mean()

    def score(self, trained):
        return DevScore("error", float(self.loss(torch.eye(4), 1)))

    def save(self, folder, done):
        tensors = {name: each.clone() for name, each in self.module.state_dict().items()}
        safetensors.torch.save_file(tensors, folder / "model.safetensors")


def result(folder):
    return (folder / "model.safetensors").read_bytes()


def at(wanted, action):
    return lambda step: action() if step == wanted else 1


def interrupt():
    raise KeyboardInterrupt


@pytest.fixture
def unbroken(tmp_path):
    loop.run(Regression(), STEPS, RunFolder(tmp_path / "unbroken"))
    return result(tmp_path / "unbroken")


def test_a_run_learns_leaves_no_optimiser_and_is_not_repeated(tmp_path):
    report = loop.run(Regression(), Schedule(steps=60), RunFolder(tmp_path))
    assert report.steps == 60
    assert report.after.value < report.before.value / 2
    assert not report.got_worse
    assert [path.name for path in tmp_path.rglob("*.safetensors")] == ["model.safetensors"]
    assert loop.run(Regression(at(0, interrupt)), Schedule(steps=60), RunFolder(tmp_path)) == report


def test_the_seed_matters_and_the_callers_is_kept(tmp_path, unbroken):
    objective = Regression()
    state = torch.get_rng_state()
    loop.run(objective, Schedule(steps=12, seed=1), RunFolder(tmp_path / "other"))
    assert result(tmp_path / "other") != unbroken
    assert torch.get_rng_state().equal(state)


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, unbroken, caplog):
    caplog.set_level("INFO", "omoide")
    folder = RunFolder(tmp_path / "broken")
    for step in 0, 3, 7:
        with pytest.raises(KeyboardInterrupt):
            loop.run(Regression(at(step, interrupt)), STEPS, folder)
    assert "Stopped at step 7; the same command" in caplog.text
    assert loop.run(Regression(at(6, interrupt)), STEPS, folder).steps == 12
    assert result(folder.path) == unbroken


@pytest.mark.parametrize(
    ("owner", "name", "call", "step"),
    [
        (torch.optim.AdamW, "step", 5, 5),
        (torch.optim.AdamW, "step", 12, 12),
        (Regression, "score", 3, 12),
    ],
)
def test_ctrl_c_in_an_update_or_the_last_scoring_loses_no_step(
    tmp_path, unbroken, caplog, monkeypatch, owner, name, call, step
):
    caplog.set_level("INFO", "omoide")
    folder, real, calls = RunFolder(tmp_path / "broken"), getattr(owner, name), itertools.count(1)

    def signalling(*given, **named):
        if next(calls) == call:
            signal.raise_signal(signal.SIGINT)
        return real(*given, **named)

    # A job that a shell starts in the background ignores SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, name, signalling)
        loop.run(Regression(), STEPS, folder)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert f"Stopped at step {step}; the same command" in caplog.text
    assert loop.run(Regression(at(step - 1, interrupt)), STEPS, folder).steps == 12
    assert result(folder.path) == unbroken


def test_a_run_killed_as_it_writes_resumes_from_its_last_checkpoint(tmp_path, unbroken):
    script = f"""
import os, pathlib, runpy, safetensors.torch
names = runpy.run_path({__file__!r})
def cut_short(tensors, path, noted=None):
    path.write_bytes(b"half")
    os._exit(9)
def arm():
    safetensors.torch.save_file = cut_short
    return 1
names["loop"].CHECKPOINT_SECONDS = 0
folder = names["RunFolder"](pathlib.Path({str(tmp_path / "killed")!r}))
names["loop"].run(names["Regression"](names["at"](5, arm)), names["STEPS"], folder)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    loop.run(Regression(at(3, interrupt)), STEPS, RunFolder(tmp_path / "killed"))
    assert result(tmp_path / "killed") == unbroken
    assert not list(tmp_path.rglob(".partial-*"))


def test_a_loss_that_is_not_finite_keeps_the_last_good_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(
        OmoideError, match=r"finite at step 6, .* keeps its best .*; .* below 0\.05"
    ):
        loop.run(Regression(at(5, lambda: math.nan)), STEPS, RunFolder(tmp_path))
    for path in tmp_path / "model.safetensors", tmp_path / SUBFOLDER / "checkpoint.safetensors":
        assert all(each.isfinite().all() for each in safetensors.torch.load_file(path).values())


def test_a_run_that_kept_nothing_leaves_its_folder_free(tmp_path):
    with pytest.raises(OmoideError, match="finite at step 1; train again"):
        loop.run(Regression(lambda step: math.inf), STEPS, RunFolder(tmp_path))
    assert loop.run(Regression(), Schedule(steps=2), RunFolder(tmp_path)).steps == 2


def test_limits(tmp_path):
    assert loop.run(Regression(), Schedule(), RunFolder(tmp_path / "a")).steps == 3 * 4
    timed = loop.run(Regression(), Schedule(minutes=0.002), RunFolder(tmp_path / "b"))
    assert 0.12 <= timed.seconds < 5


def test_other_settings_and_other_folders_are_refused(tmp_path, unbroken):
    with pytest.raises(OmoideError, match="differs in its method, seed;"):
        other = Regression(identity={"method": "other"})
        loop.run(other, Schedule(steps=12, seed=1), RunFolder(tmp_path / "unbroken"))
    assert result(tmp_path / "unbroken") == unbroken
    for path in tmp_path, tmp_path / "unbroken/model.safetensors":
        with pytest.raises(OmoideError, match="did not make it"):
            RunFolder(path)


def test_a_busy_or_damaged_folder_is_named(tmp_path):
    folder = RunFolder(tmp_path)
    with folder.locked(), pytest.raises(OmoideError, match="Another process"):
        loop.run(Regression(), STEPS, folder)
    (tmp_path / SUBFOLDER / "checkpoint.safetensors").write_bytes(b"rubbish")
    with pytest.raises(OmoideError, match="damaged"):
        loop.run(Regression(), STEPS, folder)


def test_which_way_is_worse():
    assert DevScore("loss", 2).is_worse_than(DevScore("loss", 1))
    assert not DevScore("recall", 2, True).is_worse_than(DevScore("recall", 1, True))
    start, reads, wrecked = (
        DevScore("rank", rank, True, {"match": match}, ranked_by="match")
        for rank, match in [(70, 1), (69, 30), (5, 1)]
    )
    assert start.is_worse_than(reads) and wrecked.is_worse_than(start)


class Scripted(Regression):
    """Its dev error at each scored step is given. It notes the weights that it scores."""

    def __init__(self, errors, before=5, **given):
        super().__init__(**given)
        self.errors, self.before, self.scored = errors, before, {}

    def score(self, trained):
        torch.rand(3)  # Scoring may draw random numbers.
        step = int(self.module[2].num_batches_tracked)
        self.scored[step] = safetensors.torch.save(
            {name: each.clone() for name, each in self.module.state_dict().items()}
        )
        return DevScore("error", self.errors[step // 3] if trained else self.before)


@pytest.fixture
def quarters(monkeypatch):
    monkeypatch.setattr(schedule, "FEWEST_STEPS_A_PART", 3)


@pytest.mark.parametrize(
    ("errors", "from_scratch", "best", "worse"),
    [
        ([5, 4, 2, 3, 6], False, 6, False),
        ([5, 4, 4, 4, 4.5], False, 9, False),
        ([5, 5, 5, 5, 5], False, 12, False),
        ([5, 6, 7, 8, 6], False, 0, True),
        ([3, 4, 4, 4, 4], False, 0, True),  # The method helps, and training harms.
        ([9, 8, 6, 7, 7], False, 6, True),  # The method stays behind the model alone.
        ([5, 8, 6, 7, 7], True, 6, True),
    ],
)
@pytest.mark.parametrize("stop", [None, 2, 6, 11])
def test_the_folder_holds_the_best_step(
    tmp_path, quarters, errors, from_scratch, best, worse, stop
):
    steps, whole = Schedule(steps=12, from_scratch=from_scratch), Scripted(errors)
    report = loop.run(whole, steps, RunFolder(tmp_path / "whole"))
    folder = tmp_path / ("broken" if stop else "whole")
    if stop:
        with pytest.raises(KeyboardInterrupt):
            loop.run(Scripted(errors, before_step=at(stop, interrupt)), steps, RunFolder(folder))
        assert stop < best or result(folder) == whole.scored[best]
        report = loop.run(Scripted(errors), steps, RunFolder(folder))
    assert result(folder) == whole.scored[best]
    assert (report.best_step, report.after.value) == (best, errors[best // 3])
    assert (report.got_worse, report.kept_start) == (worse, best == 0)
    assert [each.step for each in report.scores] == [0, 3, 6, 9, 12][from_scratch:]
    assert {path.name for path in (folder / SUBFOLDER).iterdir()} <= {"report.json", "lock"}


def test_scoring_does_not_change_the_steps(tmp_path, unbroken, quarters):
    loop.run(Scripted([5, 4, 3, 2, 1]), STEPS, RunFolder(tmp_path / "scored"))
    assert result(tmp_path / "scored") == unbroken


def test_a_best_step_that_was_not_published_is_on_resuming(tmp_path, quarters, monkeypatch):
    def killed(self):
        raise SystemExit

    first = Scripted([5, 1, 2, 3, 4])
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(RunFolder, "publish", killed)
        loop.run(first, STEPS, RunFolder(tmp_path))
    loop.run(Scripted(first.errors), STEPS, RunFolder(tmp_path))
    assert result(tmp_path) == first.scored[3]


def test_scoring_is_a_small_part_of_a_run(tmp_path):
    def due(limits, **progress):
        return Schedule(**limits).is_score_due(TrainingReport(DevScore("error", 1), **progress))

    assert [due({"steps": n}, steps=49) for n in (50, 99)] == [False, False]
    assert [due({"steps": 100}, steps=n, scoring_seconds=99) for n in (49, 50)] == [False, True]
    assert [due({"minutes": 4}, seconds=60, scoring_seconds=s) for s in (5, 30)] == [True, False]


def test_a_report_without_a_best_step_names_its_last(tmp_path, unbroken):
    path = tmp_path / "unbroken" / SUBFOLDER / "report.json"
    saved = json.loads(path.read_text())
    saved["state"] = {n: saved["state"][n] for n in ("before", "after", "steps", "seconds")}
    path.write_text(json.dumps(saved))
    assert loop.run(Regression(), STEPS, RunFolder(tmp_path / "unbroken")).best_step == 12
