"""A memory of examples for any Hugging Face model.

Names load on first use, so that importing the package, and `omoide --help`, stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from omoide.core.entries import Entry
    from omoide.core.errors import OmoideError
    from omoide.core.results import Match, Span, Translation
    from omoide.memory.memory import Memory
    from omoide.methods.tokens.knn_mt import KnnMT
    from omoide.tasks.fill import fill
    from omoide.tasks.fill_report import FillReport
    from omoide.tasks.translate import Translator

__version__ = "0.1.0"
__all__ = [
    "Entry",
    "FillReport",
    "KnnMT",
    "Match",
    "Memory",
    "OmoideError",
    "Span",
    "Translation",
    "Translator",
    "fill",
]

_HOMES = {
    "Entry": "core.entries",
    "FillReport": "tasks.fill_report",
    "KnnMT": "methods.tokens.knn_mt",
    "Match": "core.results",
    "Memory": "memory.memory",
    "OmoideError": "core.errors",
    "Span": "core.results",
    "Translation": "core.results",
    "Translator": "tasks.translate",
    "fill": "tasks.fill",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'omoide' has no attribute {name!r}")
    return getattr(import_module(f"omoide.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
