"""A model, ready to run: its tokenizer, its prompt and an engine."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor

from omoide.core.entries import Sides
from omoide.core.errors import ModelError
from omoide.core.seams import CHARACTERS, Decoder, Engine, Prediction, Query
from omoide.core.workers import Order
from omoide.models.lanes import Item, Result, in_lane, in_lanes, lane_count
from omoide.models.specs.card import Card
from omoide.models.specs.prompts import Prompt, Turns
from omoide.models.tensors import padded
from omoide.models.threads import holding_limit
from omoide.models.tokenization.tokenizer import Tokenizer
from omoide.models.windows import SlidingDecoder, Window

FEWEST_FOR_LANES = 3  # batches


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
    turns: Turns | None = None  # for a causal model that translates
    order: "Order[Model] | None" = None  # for one that was loaded by its name

    @property
    def overhead(self) -> int:
        """The positions that the prompt takes of a context that source and output share."""
        prompt = self.prompt
        tokens = prompt.source_prefix + prompt.source_suffix + prompt.decoder_start
        return len(tokens) if self.turns else 0

    @property
    def longest_source(self) -> int:
        if self.turns:
            return self.source_room(self.longest_output)
        return self.card.longest - len(self.prompt.source_prefix + self.prompt.source_suffix)

    @property
    def longest_output(self) -> int:
        if self.turns:
            return (self.card.longest - self.overhead) // 2
        return self.card.longest - len(self.prompt.decoder_start)

    def source_room(self, output: int) -> int:
        """The most tokens of a source and its examples, before an output of this many."""
        return self.card.longest - self.overhead - output if self.turns else self.longest_source

    def sequence(self, text: str) -> list[int]:
        """A text as a causal model reads it: after a start token only if its tokenizer adds one."""
        return [*self.prompt.decoder_start, *self.tokenizer.plain(text)] or [self.card.end]

    def decoder(self, queries: Sequence[Query]) -> Decoder:
        return self.encode([query.input for query in queries])

    def encode(self, sources: Sequence[Sequence[int]]) -> Decoder:
        if self.window:
            return SlidingDecoder(self.engine, len(sources), self.window, self.prompt.decoder_start)
        return self.engine.encode([self.framed(source) for source in sources])

    def framed(self, source: Sequence[int]) -> list[int]:
        """A source as the engine reads it."""
        return [*self.prompt.source_prefix, *self.known(source), *self.prompt.source_suffix]

    def known(self, tokens: Sequence[int]) -> list[int]:
        """As `readable`, for a list."""
        return [token if token < CHARACTERS else self.card.unknown or 0 for token in tokens]

    def readable(self, tokens: Tensor) -> Tensor:
        """Tokens as the model can read them: the unknown one for any beyond its vocabulary."""
        return tokens.where(tokens < CHARACTERS, self.card.unknown or 0)

    def force(
        self,
        sources: Sequence[Sequence[int]],
        targets: Sequence[Sequence[int]],
        attending: bool = False,
    ) -> Prediction:
        """Predict each token of the targets from those before it. Short rows end in padding.

        The attention's columns begin after the prompt.
        """
        if self.turns:
            return self._force_turns(sources, targets)
        start = self.prompt.decoder_start
        inputs = padded([[*start, *target[:-1]] for target in targets], self.card.end)
        whole = self.encode(sources).step(self.readable(inputs).to(self.engine.device), attending)
        first, attention = len(start) - 1, whole.attention
        if attention is not None:
            attention = attention[:, :, first:, len(self.prompt.source_prefix) :]
        return Prediction(whole.log_probs[:, first:], whole.states[:, first:], attention)

    def _force_turns(
        self, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]
    ) -> Prediction:
        """The instruction is read once for all rows, so their padding must be on the right."""
        device, cue = self.engine.device, self.prompt.source_suffix + self.prompt.decoder_start
        rows = [[*s, *cue, *target[:-1]] for s, target in zip(sources, targets, strict=True)]
        tokens = self.readable(padded(rows, self.card.end, device))
        firsts = torch.tensor([len(source) + len(cue) - 1 for source in sources], device=device)
        decoder = self.engine.encode([self.prompt.source_prefix])
        decoder.reorder([0] * len(rows), 1)
        if unscored := int(firsts.min()):
            decoder.read(tokens[:, :unscored])
        whole = decoder.step(tokens[:, unscored:])
        places = firsts[:, None] + torch.arange(max(map(len, targets)), device=device)
        columns = places.clamp(max=tokens.shape[1] - 1) - unscored
        wanted = torch.arange(len(rows), device=device)[:, None], columns
        return Prediction(whole.log_probs[wanted], whole.states[wanted])

    def each(self, work: Callable[[Item], Result], batches: Sequence[Item]) -> list[Result]:
        """Run `work` on each batch: in lanes, where there are enough to keep them busy."""

        def run(batch: Item) -> Result:
            with self.running():
                return work(batch)

        has_lanes = self.engine.name == "onnx" and lane_count() > 1 and not in_lane()
        if not has_lanes or len(batches) < FEWEST_FOR_LANES:
            return [run(batch) for batch in batches]
        with self.running():
            return in_lanes(run, batches)

    def require_encoder(self, method: str) -> None:
        if self.card.causal:
            raise ModelError(
                f"{method} needs an encoder-decoder, and {self.name} is a causal model; "
                "choose another method, or a model such as google-t5/t5-small."
            )

    @contextmanager
    def running(self) -> Iterator[None]:
        """Leave the cores to the engine: torch's idle workers spin, and would starve ONNX's."""
        with torch.inference_mode(), torch_threads(1 if self.engine.name == "onnx" else None):
            yield


@contextmanager
def torch_threads(count: int | None) -> Iterator[None]:
    """Give torch this many threads, or those that it has, within the limit or a lane's share."""
    before = torch.get_num_threads()
    with holding_limit() as limit:
        torch.set_num_threads(min(count or before, limit // lane_count() if in_lane() else limit))
        try:
            yield
        finally:
            torch.set_num_threads(before)
