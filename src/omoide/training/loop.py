"""The training loop: AdamW on an objective, with checkpoints. It knows no method and no model.

The folder's result is the best step so far. It is written right after that step is scored, so it is
what was scored, whatever an objective averages or indexes.
"""

import logging
import math
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import torch
from torch import Tensor

from omoide.core.errors import ModelError
from omoide.core.interrupts import deferring_interrupts
from omoide.core.progress import Progress, silent
from omoide.training.folder import RunFolder
from omoide.training.objective import DevScore, Objective
from omoide.training.report import TrainingReport
from omoide.training.schedule import Schedule

CHECKPOINT_SECONDS = 120.0
MAX_GRADIENT_NORM = 1.0

logger = logging.getLogger(__name__)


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
        self._resumable: tuple[TrainingReport, dict[str, Tensor]]  # what goes with the weights

    def complete(self, progress: Progress) -> TrainingReport:
        state = self._folder.state(self._settings)
        report = TrainingReport.from_json(state) if state else self._begin()
        if report.after:
            logger.info("The run in %s is finished already.", self._folder.path)
            return report
        if report.best_step == 0:  # The module still has its starting weights.
            self._folder.stage(lambda folder: self._objective.save(folder, 1.0))
        if state:
            logger.info("Resuming after step %s.", f"{report.steps:,}")
            self._folder.restore(self._weights | self._buffers(), self._optimiser)
            self._saved = report.steps
            self._publish(report)  # The run may have been killed before it did so.
        self._mark_resumable(report)
        try:
            report = self._train(report, progress)
            if not report.scores or report.scores[-1].step < report.steps:
                report = self._scored(report, 1.0)
        except KeyboardInterrupt:
            report, buffers = self._resumable
            if report.steps:
                self._checkpoint(report, buffers)
            stop = "Stopped at step %s; the same command resumes.%s"
            logger.info(stop, report.steps, self._holding(report))
            raise
        with deferring_interrupts():
            if self._saved and report.best_step == report.steps:
                self._save(report, self._buffers())  # The old checkpoint names another best step.
            self._publish(report)
            report = replace(report, after=report.best)
            self._folder.finish(self._settings, asdict(report))
        return report

    def _mark_resumable(self, report: TrainingReport) -> None:
        # The forward pass changes the buffers, and a checkpoint needs their old values.
        self._resumable = report, {name: each.clone() for name, each in self._buffers().items()}

    def _begin(self) -> TrainingReport:
        """Score what the user had, and the starting weights unless they are random."""
        started = time.monotonic()
        before = self._score(trained=False)
        report = TrainingReport(before, scoring_seconds=time.monotonic() - started)
        if self._schedule.from_scratch:
            return report
        is_same = getattr(self._objective, "before_is_start", False)
        start = before if is_same else self._score(trained=True)
        return report.with_score(start, 0.0) if math.isfinite(start.value) else report

    def _train(self, report: TrainingReport, progress: Progress) -> TrainingReport:
        self._objective.module.train()
        schedule, shown = self._schedule, 0
        total = 100 if schedule.minutes else schedule.steps or 0
        history: list[dict[str, float]] = []  # since the last checkpoint
        due = report.seconds + CHECKPOINT_SECONDS
        with progress("Training (%)" if schedule.minutes else "Training", total) as advance:
            while (done := schedule.done(report.steps, report.seconds)) < 1:
                if schedule.is_score_due(report):
                    report = self._scored(report, done)
                    self._mark_resumable(report)
                    if report.best_step == report.steps:
                        self._checkpoint(*self._resumable)
                    self._objective.module.train()
                started = time.monotonic()
                loss = self._gradients(report.steps, done)
                history.append({"loss": loss, **self._objective.metrics})
                # Only now are these weights known to give a finite loss.
                if report.seconds >= due:
                    paused = time.monotonic()
                    if report.steps > self._saved:
                        self._checkpoint(*self._resumable)
                    _log(report.steps, history)
                    history, due = [], report.seconds + CHECKPOINT_SECONDS
                    started += time.monotonic() - paused
                for group in self._optimiser.param_groups:
                    group["lr"] = group["peak_lr"] * schedule.rate_factor(report.steps, done)
                with deferring_interrupts():  # Half an update could not be resumed.
                    self._optimiser.step()
                    seconds = report.seconds + time.monotonic() - started
                    report = replace(report, steps=report.steps + 1, seconds=seconds)
                    self._mark_resumable(report)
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

    def _scored(self, report: TrainingReport, done: float) -> TrainingReport:
        started = time.monotonic()
        score = self._score(trained=True)
        if not math.isfinite(score.value):
            raise self._diverged(report.steps)
        if done < 1:
            logger.info(
                "Step %s: development %s %.2f.", f"{report.steps:,}", score.name, score.value
            )
        seconds = report.scoring_seconds + time.monotonic() - started
        return replace(report.with_score(score, done), scoring_seconds=seconds)

    def _buffers(self) -> dict[str, Tensor]:
        """The persistent buffers, such as running statistics."""
        module = self._objective.module
        persistent = module.state_dict().keys()
        return {name: each for name, each in module.named_buffers() if name in persistent}

    def _checkpoint(self, report: TrainingReport, buffers: dict[str, Tensor]) -> None:
        """The checkpoint goes first, so that a resumed run can finish a half-written result."""
        self._save(report, buffers)
        self._publish(report)

    def _save(self, report: TrainingReport, buffers: dict[str, Tensor]) -> None:
        self._folder.save(self._weights | buffers, self._optimiser, self._settings, asdict(report))
        self._saved = report.steps

    def _publish(self, report: TrainingReport) -> None:
        """Make the best step the folder's result, or the present step if none has been scored."""
        if report.best_step in (None, report.steps):
            # A step is scored as if the run ended with it.
            done = 1.0 if report.best else self._schedule.done(report.steps, report.seconds)
            self._folder.stage(lambda folder: self._objective.save(folder, done))
        self._folder.publish()

    def _holding(self, report: TrainingReport) -> str:
        if not self._saved or report.best_step is None:
            return ""
        held = f"step {report.best_step:,}" if report.best_step else "the starting weights"
        return f" Until then the folder holds {held}, which scored best so far."

    def _diverged(self, step: int) -> ModelError:
        kept = f", and {self._folder.path} keeps its best weights so far" if self._saved else ""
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
