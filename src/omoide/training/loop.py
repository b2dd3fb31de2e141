"""The training loop: AdamW on an objective, with checkpoints. It knows no method and no model."""

import logging
import math
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import torch
from torch import Tensor

from omoide.core.errors import ModelError
from omoide.core.progress import Progress, silent
from omoide.training.folder import RunFolder
from omoide.training.objective import DevScore, Objective
from omoide.training.schedule import Schedule

CHECKPOINT_SECONDS = 120.0
MAX_GRADIENT_NORM = 1.0

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingReport:
    """The progress of a run, with its dev scores. `after` is None until the run is finished."""

    before: DevScore
    after: DevScore | None = None
    steps: int = 0
    seconds: float = 0.0  # spent on steps, including those before a resumption

    @property
    def got_worse(self) -> bool:
        return self.after is not None and self.after.is_worse_than(self.before)


def run(
    objective: Objective[Any], schedule: Schedule, folder: RunFolder, progress: Progress = silent
) -> TrainingReport:
    """Train an objective, resuming from the folder's checkpoint if it has one."""
    # The caller's own random numbers stay as they were.
    gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    with folder.locked(), torch.random.fork_rng(gpus), torch.enable_grad():
        return _Run(objective, schedule, folder).complete(progress)


class _Run:
    def __init__(self, objective: Objective[Any], schedule: Schedule, folder: RunFolder) -> None:
        self._objective, self._folder = objective, folder
        self._schedule = schedule.with_default_limits(objective.steps_per_epoch)
        self._rate = schedule.learning_rate or objective.learning_rate
        given = asdict(replace(schedule, learning_rate=self._rate))
        self._settings = {**objective.identity, **given}
        named = objective.module.named_parameters()  # It lists tied weights once.
        self._weights = {name: each for name, each in named if each.requires_grad}
        can_fuse = all(each.device.type in ("cpu", "cuda") for each in self._weights.values())
        by_multiplier = defaultdict(list)
        for name, each in self._weights.items():
            by_multiplier[objective.rate_multipliers.get(name, 1.0)].append(each)
        groups = [{"params": each, "peak_lr": self._rate * m} for m, each in by_multiplier.items()]
        self._optimiser = torch.optim.AdamW(groups, self._rate, fused=can_fuse)
        self._saved = 0  # the step of the last checkpoint

    def complete(self, progress: Progress) -> TrainingReport:
        if state := self._folder.state(self._settings):
            before, after = (
                state[when] and DevScore(**state[when]) for when in ("before", "after")
            )
            report = TrainingReport(before, after, state["steps"], state["seconds"])
            if report.after:
                logger.info("The run in %s is finished already.", self._folder.path)
                return report
            logger.info("Resuming after step %s.", f"{report.steps:,}")
            self._folder.restore(self._weights | self._buffers(), self._optimiser)
            self._saved = report.steps
        else:
            report = TrainingReport(self._score(trained=False))
        report = self._train(report, progress)
        after = self._score(trained=True)
        if not math.isfinite(after.value):
            raise self._diverged(report.steps)
        report = replace(report, after=after)
        self._folder.publish(lambda folder: self._objective.save(folder, 1.0))
        self._folder.finish(self._settings, asdict(report))
        return report

    def _train(self, report: TrainingReport, progress: Progress) -> TrainingReport:
        self._objective.module.train()
        schedule, shown = self._schedule, 0
        total = 100 if schedule.minutes else schedule.steps or 0
        history: list[dict[str, float]] = []  # since the last checkpoint
        due = report.seconds + CHECKPOINT_SECONDS
        with progress("Training (%)" if schedule.minutes else "Training", total) as advance:
            while (done := schedule.done(report.steps, report.seconds)) < 1:
                started = time.monotonic()
                # The forward pass changes the buffers, and a checkpoint needs their old values.
                buffers = {name: each.clone() for name, each in self._buffers().items()}
                try:
                    loss = self._gradients(report.steps, done)
                except KeyboardInterrupt:  # No update has begun, so the weights are valid.
                    self._checkpoint(report, done, buffers)
                    logger.info("Stopped at step %s; the same command resumes.", report.steps)
                    raise
                history.append({"loss": loss, **self._objective.metrics})
                # Only now are these weights known to give a finite loss.
                if report.seconds >= due:
                    paused = time.monotonic()
                    self._checkpoint(report, done, buffers)
                    _log(report.steps, history)
                    history, due = [], report.seconds + CHECKPOINT_SECONDS
                    started += time.monotonic() - paused
                for group in self._optimiser.param_groups:
                    group["lr"] = group["peak_lr"] * schedule.rate_factor(report.steps, done)
                self._optimiser.step()
                seconds = report.seconds + time.monotonic() - started
                report = replace(report, steps=report.steps + 1, seconds=seconds)
                reached = round(total * schedule.done(report.steps, seconds))
                advance(reached - shown)
                shown = reached
        _log(report.steps, history)
        self._optimiser.zero_grad()
        return report

    def _gradients(self, step: int, done: float) -> float:
        """Accumulate and clip the gradients of one step, and return its loss."""
        seed, count = self._schedule.seed, self._schedule.accumulate
        # Dropout depends on the step alone, so a checkpoint needs no generator's state.
        torch.manual_seed(random.Random(f"{seed} {step}").getrandbits(63))
        self._optimiser.zero_grad()
        loss = 0.0
        for number in range(step * count, (step + 1) * count):
            part = self._objective.loss(self._objective.batch(seed, number), done) / count
            part.backward()
            loss += part.item()
        norm = torch.nn.utils.clip_grad_norm_(self._weights.values(), MAX_GRADIENT_NORM)
        if not (math.isfinite(loss) and norm.isfinite()):
            raise self._diverged(step + 1)
        return loss

    def _score(self, trained: bool) -> DevScore:
        self._objective.module.eval()
        with torch.no_grad():
            return self._objective.score(trained)

    def _buffers(self) -> dict[str, Tensor]:
        """The persistent buffers, such as running statistics."""
        module = self._objective.module
        persistent = module.state_dict().keys()
        return {name: each for name, each in module.named_buffers() if name in persistent}

    def _checkpoint(self, report: TrainingReport, done: float, buffers: dict[str, Tensor]) -> None:
        if report.steps > self._saved:
            weights = self._weights | buffers
            self._folder.save(weights, self._optimiser, self._settings, asdict(report))
            self._folder.publish(lambda folder: self._objective.save(folder, done))
            self._saved = report.steps

    def _diverged(self, step: int) -> ModelError:
        kept = f", and {self._folder.path} keeps step {self._saved:,}" if self._saved else ""
        return ModelError(
            f"The loss stopped being finite at step {step:,}{kept}; train "
            f"{'into another folder' if self._saved else 'again'} with a ‹learning-rate› below "
            f"{self._rate:g}."
        )


def _log(step: int, history: Sequence[Mapping[str, float]]) -> None:
    means = [
        f"{name} {statistics.fmean(each[name] for each in history if name in each):.3f}"
        for name in dict.fromkeys(name for each in history for name in each)
    ]
    if means:
        logger.info("Step %s: %s.", f"{step:,}", ", ".join(means))
