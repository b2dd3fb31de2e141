"""Teaching a good retriever new words without spoiling what it knows.

A short run meets each rare word a few times, so the word embeddings learn faster than the rest.
The result lies halfway between the start and the trained weights, as in Wortsman et al. (2022),
"Robust Fine-Tuning of Zero-Shot Models".
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from torch import Tensor, nn

from omoide.methods.retrieval.training.shared.objective import Teaching
from omoide.training.objective import Score

KEPT = 0.5  # of the change


class Adapting(Teaching):
    """An encoder that is no retriever yet has nothing to spoil, and is trained plainly."""

    _starts: tuple[tuple[nn.Parameter, Tensor], ...] = ()

    def adapt(self, words_pace: float) -> None:
        retriever = self.retriever
        if not retriever.encoder.recipe.is_retriever:
            return
        learning = {n: w for n, w in self.module.named_parameters() if w.requires_grad}
        self._starts = tuple((each, each.detach().clone()) for each in learning.values())
        towers = retriever.query, retriever.passage
        words = {each.network.get_input_embeddings().weight for each in towers}
        self.paces = {name: words_pace for name, each in learning.items() if each in words}

    def score(self, trained: bool) -> Score:
        with self._blended():
            return super().score(trained)

    def save(self, folder: Path, done: float) -> None:
        with self._blended():
            super().save(folder, done)

    @contextmanager
    def _blended(self) -> Iterator[None]:
        trained = [(weight, weight.data) for weight, _ in self._starts]
        try:
            for weight, start in self._starts:
                weight.data = start.lerp(weight.data, KEPT)
            yield
        finally:
            for weight, values in trained:
                weight.data = values
