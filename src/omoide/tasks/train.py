"""Training a model or a retriever on memories."""

import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from omoide.core.entries import Sides
from omoide.core.errors import InputError
from omoide.core.progress import Progress, silent
from omoide.formats.questions import read_questions
from omoide.memory.memory import Memory, StrPath
from omoide.memory.stack import Memories, kind_held, listed, open_stack, shared_languages
from omoide.methods.registry import default_options
from omoide.methods.trained import check_use
from omoide.methods.training.data import (
    Corpus,
    CorrectionTrainer,
    Materials,
    ScratchTrainer,
    SearchMaterials,
    SearchTrainer,
    Trainer,
)
from omoide.models.loading import load_language_model, load_model
from omoide.training.folder import RunFolder
from omoide.training.loop import Report, run
from omoide.training.schedule import Schedule


def train(
    method: str | Trainer | SearchTrainer | ScratchTrainer,
    memory: Memories,
    output: StrPath,
    *,
    model: StrPath | None = None,
    retriever: StrPath | None = None,
    questions: StrPath | None = None,
    dev: Memory | StrPath | None = None,
    languages: Sides | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    accumulate: int = 1,
    device: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Train into a folder that is then a model. The same call again resumes an unfinished run."""
    trainer: Any = default_options(method, "train") if isinstance(method, str) else method
    if minutes is not None and steps is not None:
        raise InputError("There is both a time and a number of steps; pass one of the two.")
    if batch_size is not None and batch_size < 1:
        raise InputError(f"The batch size is {batch_size}; choose 1 or more.")
    is_new = isinstance(trainer, ScratchTrainer)
    schedule = Schedule(minutes, steps, seed, learning_rate, accumulate, is_new)
    folder = RunFolder(Path(output).expanduser())

    given = listed(memory)
    if not given:
        raise InputError("There is nothing to train on; pass ‹memory›.")
    name = None if model is None else os.fspath(model)
    if not is_new:
        check_use(model, "train")
    if isinstance(trainer, SearchTrainer):
        if isinstance(dev, Memory):
            raise InputError(f"{trainer.name} is scored on questions; pass a file of them as dev.")
        asked = [read_questions(Path(f).expanduser()) if f else [] for f in (questions, dev)]
        start = None if retriever is None else os.fspath(retriever)
        stack = open_stack(given, "passages", languages, progress)
        with ExitStack() as cleanup:
            supplies = SearchMaterials(
                stack, asked[0], asked[1], start, name, device, batch_size, progress, cleanup
            )
            return run(trainer.objective(supplies), schedule, folder, progress)
    if retriever and hasattr(trainer, "retriever"):
        start = os.fspath(retriever)  # It is saved, and must be found from any other folder.
        start = str(path.resolve()) if (path := Path(start).expanduser()).is_dir() else start
        trainer, retriever = replace(trainer, retriever=start), None
    if retriever or questions:
        raise InputError(
            "‹retriever› and ‹questions› are for methods that train a retriever or a reader, "
            "such as dpr; leave them out, or choose one of those."
        )

    prose: list[Memory | StrPath] = []
    if isinstance(trainer, CorrectionTrainer):
        prose = [each for each in given if kind_held(each) != "pairs"]
        if not (given := [each for each in given if each not in prose]):
            raise InputError("No memory holds corrections; pass one of pairs with ‹memory›.")
    kind = kind_held(given[0]) or ("pairs" if any(languages or ()) else "passages")
    kind = trainer.kind if is_new else kind
    opened = open_stack(given, kind, languages, progress)
    for_dev = open_stack(dev, kind, shared_languages(opened, languages), progress)
    for each in opened + for_dev:
        if not len(each):
            raise InputError(f"{each.path} is empty; add entries to it with `omoide add`.")

    sides = shared_languages(opened + for_dev, languages)
    held = next(iter(for_dev), None)
    if is_new:
        with ExitStack() as cleanup:
            corpus = Corpus(opened, sides, held, name, device, batch_size, seed, progress, cleanup)
            return run(trainer.from_scratch(corpus), schedule, folder, progress)
    if isinstance(trainer, CorrectionTrainer):
        loaded = trainer.load(name, sides, device)
    elif kind == "pairs":
        loaded = load_model(name, sides, getattr(trainer, "engine", "torch"), device)
    else:
        loaded = load_language_model(name, "torch", device)
    passages = open_stack(prose, "passages", progress=progress)
    materials = Materials(loaded, opened, held, batch_size, progress=progress, passages=passages)
    return run(trainer.objective(materials), schedule, folder, progress)
