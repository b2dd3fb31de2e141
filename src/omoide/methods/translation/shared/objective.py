"""Trains a translation model on pairs, each of which retrieves from the memory's other entries."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from torch import nn

from omoide.core.entries import Entry, Hit
from omoide.core.errors import InputError
from omoide.core.seams import Query, Retriever
from omoide.memory.holdout import dedup_key
from omoide.methods.resources import Resources
from omoide.methods.trained import Trained
from omoide.methods.training.data import Materials
from omoide.methods.training.examples import TrainingExample
from omoide.methods.training.fine_tune import NextToken
from omoide.methods.training.layers import Layers, save_layers, seeded
from omoide.models.checkpoints import find_checkpoint
from omoide.models.loading import load_model
from omoide.models.model import LanguageModel
from omoide.search.lexical.fuzzy import FuzzyRetriever

LAYERS_RATE = 1e-3


cached_dedup_key = lru_cache(1 << 16)(dedup_key)


@dataclass(frozen=True)
class LeaveOneOut:
    """Retrieves only training entries, and no duplicate of the text, which would just be copied."""

    retriever: Retriever
    entries: Collection[Entry]

    def retrieve(self, text: str) -> list[Hit]:
        return [
            hit
            for hit in self.retriever.retrieve(text)
            if hit.entry in self.entries
            and cached_dedup_key(hit.entry.source) != cached_dedup_key(text)
        ]


class AugmentedObjective(NextToken):
    """A subclass implements `losses`. The saved folder translates by its method and options."""

    needs_method, needs_torch = True, False

    def __init__(self, name: str, options: Any, data: Materials) -> None:
        if isinstance(model := data.model, LanguageModel):
            raise InputError(f"{name} learns from pairs, and the memory holds passages.")
        model.require_encoder(name)
        super().__init__(data)
        self._name, self._options = name, asdict(options)
        self.identity |= {"method": name, **self._options}
        self._layers: nn.Module | None = None
        self._is_frozen = False

        self.entries = {t.entry: t for texts in self.domains for t in texts if t.entry}
        # Keys and links are the starting model's. This copy of it stays as it is.
        start = load_model(model.name, model.languages, device=str(model.engine.device))
        memories, raw = data.memories, data.raw
        retriever = LeaveOneOut(FuzzyRetriever(memories), self.entries)
        self.resources = Resources(start, memories, retriever, raw, data.progress)

    def add(
        self, make: Callable[[], Layers], frozen: bool = False, rate: float = LAYERS_RATE
    ) -> Layers:
        """Add new layers, to be trained with the model or, if that is `frozen`, alone."""
        layers = seeded(make)
        self._layers, self._is_frozen = layers.to(self.model.engine.device), frozen
        if frozen:
            self.module.requires_grad_(False)
            self.module, self.learning_rate = layers, rate
        else:
            self.module = nn.ModuleDict({"model": self.module, "layers": layers})
            factor = rate / self.learning_rate
            self.paces = {name: factor for name, _ in layers.named_parameters("layers")}
        return layers

    def save(self, folder: Path, done: float) -> None:
        if self._is_frozen:
            find_checkpoint(self.model.name).copy(folder)
        else:
            super().save(folder, done)
        if self._layers is not None:
            save_layers(self._layers, folder)
        trained = Trained(self._name, self._options, self.needs_method, works_alone=True)
        replace(trained, needs_torch=self.needs_torch).save(folder)


def entry_of(example: TrainingExample) -> Entry:
    assert example.text.entry is not None
    return example.text.entry


def queries_of(batch: Sequence[TrainingExample]) -> list[Query]:
    return [Query(entry_of(each).source, each.text.source) for each in batch]
