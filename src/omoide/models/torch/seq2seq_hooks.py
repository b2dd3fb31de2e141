"""Hooks into an encoder-decoder on PyTorch, with which methods add layers and read states.

They serve both training, with gradients, and decoding.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from omoide.core.errors import ModelError
from omoide.core.seams import Decoder, Prediction, Query
from omoide.models.model import Model
from omoide.models.tensors import padded
from omoide.models.torch.engine import TorchEngine
from omoide.models.torch.hooks import after, recording_finals
from omoide.models.torch.training.precision import mixed_precision

_SELF_ATTENTIONS = ".SelfAttention", ".self_attn"
_CONTEXT_LAYERS = ".EncDecAttention.o", ".encoder_attn.out_proj"

Tokens = Sequence[Sequence[int]]
EncoderOutput = tuple[
    Any, Tensor
]  # the encoder's output, whose first item is its states, and their mask
Rewrite = Callable[[Tensor], Tensor]  # of the framed sources' embeddings [inputs, length, width]


@dataclass(frozen=True)
class ParallelLayer:
    """A layer that runs in parallel with one of the decoder's self-attention layers."""

    layer: int
    # A new output, from that attention's input and output [rows, n, width], the tokens that the
    # decoder was given [rows, n], and each row's input.
    function: Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class ForcedStates:
    """The hidden states that predict each token of the targets, under teacher forcing."""

    contexts: Tensor  # [rows, n, context width], what the last layer read of the source
    finals: Tensor  # [rows, n, width], what the output layer is given
    targets: Tensor  # [rows, n], padded with -1

    @property
    def is_real(self) -> Tensor:
        return self.targets >= 0


class Seq2SeqHooks:
    def __init__(self, model: Model, method: str) -> None:
        model.require_encoder(method)
        if not isinstance(model.engine, TorchEngine):
            raise ModelError(f"{method} runs on PyTorch; leave out ‹engine›, or pass torch.")
        self.model, self._engine, self.device = model, model.engine, model.engine.device
        self._network = network = model.engine.model
        parts = list(network.get_decoder().named_modules())
        self._attentions = [part for path, part in parts if path.endswith(_SELF_ATTENTIONS)]
        context_layers = [part for path, part in parts if path.endswith(_CONTEXT_LAYERS)]
        if not (self._attentions and context_layers):
            raise ModelError(
                f"{method} does not know the layers of a {model.info.family} model; "
                "choose one of T5's, Marian's, BART's or M2M100's kind."
            )
        if hasattr(decoder := network.get_decoder(), "layerdrop"):
            decoder.layerdrop = 0.0  # Training would skip the layers that are read here.
        self._context_layer, self._head = context_layers[-1], network.get_output_embeddings()
        self.width: int = self._head.in_features
        self.context_width: int = self._context_layer.in_features
        self.layers = len(self._attentions)

    def embeddings(self, tokens: Tensor) -> Tensor:
        """The decoder's input embeddings of the tokens."""
        embedding = self._network.get_decoder().get_input_embeddings()
        found: Tensor = embedding(self.model.readable(tokens).clamp(min=0))
        return found

    def output_embeddings(self, tokens: Tensor) -> Tensor:
        """The tokens' rows of the output layer, without its bias."""
        return nn.functional.embedding(self.model.readable(tokens).clamp(min=0), self._head.weight)

    def logits(self, finals: Tensor) -> Tensor:
        with mixed_precision(self._network):
            logits: Tensor = self._head(finals).float()
        bias = getattr(self._network, "final_logits_bias", None)
        return logits if bias is None else logits + bias[0]

    def losses(self, forced: ForcedStates, finals: Tensor | None = None) -> Tensor:
        """The cross-entropy [tokens] of the targets, from other final states if given."""
        logits = self.logits((forced.finals if finals is None else finals)[forced.is_real])
        return nn.functional.cross_entropy(logits, forced.targets[forced.is_real], reduction="none")

    def encode(self, sources: Tokens, rewrite: Rewrite | None = None) -> EncoderOutput:
        return self.encode_framed([self.model.framed(each) for each in sources], rewrite)

    def encode_framed(self, rows: Tokens, rewrite: Rewrite | None = None) -> EncoderOutput:
        with self._rewriting(rewrite), mixed_precision(self._network):
            return self._engine.encoded(rows)

    def force(
        self, encoded: EncoderOutput, targets: Tokens, beside: ParallelLayer | None = None
    ) -> ForcedStates:
        start, (states, mask) = self.model.prompt.decoder_start, encoded
        read = padded([[*start, *each[:-1]] for each in targets], 0, self.device)
        inputs = torch.arange(len(targets), device=self.device)
        hooked = self.hooked(beside, read, inputs, scored=False)
        with hooked as seen, mixed_precision(self._network):
            self._network(
                encoder_outputs=states,
                attention_mask=mask,
                decoder_input_ids=self.model.readable(read),
                use_cache=False,
            )
        contexts, finals = (each[:, len(start) - 1 :].float() for each in seen)
        return ForcedStates(contexts, finals, self.model.readable(padded(targets, -1, self.device)))

    def decoder(
        self,
        queries: Sequence[Query],
        rewrite: Rewrite | None = None,
        beside: ParallelLayer | None = None,
    ) -> "HookedDecoder":
        """A decoder whose predicted states are `contexts` and `finals`, concatenated."""
        with self._rewriting(rewrite):
            return HookedDecoder(self, self.model.decoder(queries), len(queries), beside)

    def parted(self, states: Tensor) -> tuple[Tensor, Tensor]:
        contexts, finals = states.split([self.context_width, self.width], -1)
        return contexts, finals

    @contextmanager
    def hooked(
        self, beside: ParallelLayer | None, tokens: Tensor, inputs: Tensor, scored: bool
    ) -> Iterator[list[Tensor]]:
        """Record a pass's contexts and final states. Unless `scored`, it has no logits."""
        seen: list[Tensor] = []
        with ExitStack() as stack:
            stack.enter_context(after(self._context_layer, lambda given, _: seen.append(given)))
            stack.enter_context(recording_finals(self._head, seen, scored))
            if beside:
                attention, function = self._attentions[beside.layer], beside.function
                stack.enter_context(after(attention, lambda x, y: function(x, y, tokens, inputs)))
            yield seen

    @contextmanager
    def _rewriting(self, rewrite: Rewrite | None) -> Iterator[None]:
        embedding = self._network.get_encoder().get_input_embeddings()
        with after(embedding, lambda _, found: rewrite(found) if rewrite else None):
            yield


class HookedDecoder:
    def __init__(
        self, hooks: Seq2SeqHooks, plain: Decoder, rows: int, beside: ParallelLayer | None
    ) -> None:
        self._hooks, self._plain, self._beside = hooks, plain, beside
        self._inputs = torch.arange(rows, device=hooks.device)

    def step(self, tokens: Tensor, attending: bool = False) -> Prediction:
        with self._hooks.hooked(self._beside, tokens, self._inputs, scored=True) as seen:
            log_probs = self._plain.step(tokens).log_probs
        return Prediction(log_probs, torch.cat(seen, -1))

    def read(self, tokens: Tensor) -> Tensor:
        return self.step(tokens).states

    def reorder(self, parents: Sequence[int], width: int) -> None:
        self._plain.reorder(parents, width)
        self._inputs = self._inputs[list(parents)]

    def rewind(self, positions: int) -> None:
        self._plain.rewind(positions)
