"""Training runs and their results, which are kept in the cache, so that a benchmark resumes."""

import json
import logging
import multiprocessing
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

import filelock
import numpy as np

from omoide import Memory
from omoide.core.cache import cache_folder
from omoide.methods.registry import with_options
from omoide.tasks.train import train
from omoide.training.folder import SUBFOLDER


def run_path(*parts: object) -> Path:
    return cache_folder("benchmarks", "runs") / re.sub(r"[^\w.=]+", "-", " ".join(map(str, parts)))


def cached(path: Path, make: Callable[[], object]):
    path = path.with_name(f"{path.name}.json")
    if not path.exists():
        path.write_text(json.dumps(make()))
    return json.loads(path.read_text())


def memory_of(name: str, languages: tuple[str, str], pairs: Callable[[], Iterable]) -> Memory:
    """A cached memory, filled on first use with the sources and targets that `pairs` gives."""
    with filelock.FileLock(run_path(name, "lock")):
        opened = Memory.open(run_path(name), create=True)
        if not len(opened):
            lines = (json.dumps({"source": x, "target": y}) + "\n" for x, y in pairs())
            (file := run_path(f"{name}.jsonl")).write_text("".join(lines))
            opened.add_file(file, languages)
    return opened


def trained(line: str, memories: list[Memory], **settings) -> Path:
    """Train once, and return the folder. `line` is a method followed by its options."""
    named = [f"{name}={Path(str(value)).name[-40:]}" for name, value in settings.items() if value]
    folder = run_path(*(each.path.name for each in memories), line, *named)
    with filelock.FileLock(f"{folder}.lock"):
        if not (folder / SUBFOLDER / "report.json").exists():
            method, *options = line.split()
            train(with_options(method, "train", options), memories, folder, **settings)
            print(folder.name, report_of(folder), flush=True)
    return folder


def report_of(folder: Path) -> dict:
    state = json.loads((folder / SUBFOLDER / "report.json").read_text())["state"]
    return {"dev": state["after"]["value"], "steps": state["steps"], "seconds": state["seconds"]}


def by_workers(work: Callable, jobs: list, workers: int) -> list:
    """Run jobs in parallel processes of one thread each. Use it only for runs that are untimed."""
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    if workers == 1:
        return list(map(work, jobs))
    os.environ["OMP_NUM_THREADS"] = "1"
    with multiprocessing.get_context("spawn").Pool(workers) as pool:
        return pool.map(work, jobs, chunksize=1)


def resampled(counts, measure: Callable) -> np.ndarray:
    """The measure of the summed rows, followed by that of 1,000 bootstrap resamples of them.

    Every system gets the same resamples, so differences between systems are paired.
    """
    counts = np.asarray(counts)
    chance, size = np.random.default_rng(0), len(counts)
    draws = [np.arange(size), *chance.integers(size, size=(1000, size))]
    return np.array([measure(counts[each].sum(0)) for each in draws])


def bleu_draws(bleu, texts: list[str], references: list[str]) -> np.ndarray:
    counts = bleu._extract_corpus_statistics(texts, [references])
    return resampled(counts, lambda sums: bleu._compute_score_from_stats(sums).score)


def with_interval(values: np.ndarray, form: str = ".1f") -> str:
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return f"{values[0]:{form}} ({low:{form}} to {high:{form}})"
