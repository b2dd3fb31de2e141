"""A model, ready to run: its tokenizer, its prompt and an engine."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor

from omoide.core.entries import Sides
from omoide.core.seams import CHARACTERS, Decoder, Engine, Prediction
from omoide.models.card import Card
from omoide.models.prompts import Prompt
from omoide.models.tensors import padded
from omoide.models.tokenizer import Tokenizer
from omoide.models.windows import SlidingDecoder, Window


@dataclass(frozen=True)
class Model:
    name: str
    languages: Sides
    card: Card
    tokenizer: Tokenizer
    prompt: Prompt
    engine: Engine
    fingerprint: str  # of all that a key depends on
    window: Window | None = None  # for a model that continues text, and has no source

    @property
    def longest_source(self) -> int:
        return self.card.longest - len(self.prompt.source_prefix + self.prompt.source_suffix)

    @property
    def longest_output(self) -> int:
        return self.card.longest - len(self.prompt.decoder_start)

    def sequence(self, text: str) -> list[int]:
        """A text as a causal model reads it: after a start token only if its tokenizer adds one."""
        return [*self.prompt.decoder_start, *self.tokenizer.plain(text)] or [self.card.end]

    def encode(self, sources: Sequence[Sequence[int]]) -> Decoder:
        if self.window:
            return SlidingDecoder(self.engine, len(sources), self.window, self.prompt.decoder_start)
        prefix, suffix = self.prompt.source_prefix, self.prompt.source_suffix
        unknown = self.card.unknown or 0
        return self.engine.encode(
            [[*prefix, *(t if t < CHARACTERS else unknown for t in s), *suffix] for s in sources]
        )

    def readable(self, tokens: Tensor) -> Tensor:
        """Tokens as the model can read them: the unknown one for any beyond its vocabulary."""
        return tokens.where(tokens < CHARACTERS, self.card.unknown or 0)

    def force(
        self, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]
    ) -> Prediction:
        """Predict each token of the targets from those before it. Short rows end in padding."""
        start = self.prompt.decoder_start
        inputs = padded([[*start, *target[:-1]] for target in targets], self.card.end)
        whole = self.encode(sources).step(self.readable(inputs).to(self.engine.device))
        return Prediction(whole.log_probs[:, len(start) - 1 :], whole.states[:, len(start) - 1 :])

    @contextmanager
    def running(self) -> Iterator[None]:
        """Leave the cores to the engine: torch's idle workers spin, and would starve ONNX's."""
        with torch.inference_mode(), torch_threads(1 if self.engine.name == "onnx" else None):
            yield


@contextmanager
def torch_threads(count: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)
