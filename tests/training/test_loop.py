import math
import subprocess
import sys

import pytest
import safetensors.torch
import torch

from omoide import OmoideError
from omoide.training import loop
from omoide.training.folder import SUBFOLDER, RunFolder
from omoide.training.objective import DevScore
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
    with pytest.raises(OmoideError, match=r"finite at step 6, .* keeps step 4; .* below 0\.05"):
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
