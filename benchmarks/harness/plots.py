"""Figures that are the same file whenever their numbers are the same."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def drawing(path: Path, height: float) -> Iterator:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    axes = Figure(figsize=(7, height), layout="constrained").subplots()
    axes.spines[["top", "right"]].set_visible(False)
    yield axes
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "omoide"}):
        axes.figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
