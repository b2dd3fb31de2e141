"""The PyTorch engine: transformers' own modules, for GPUs and for any architecture."""

import inspect
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
import transformers
from torch import Tensor

from omoide.core.errors import ModelError
from omoide.core.seams import Prediction
from omoide.models.arrays import concatenate_rows
from omoide.models.attention import CrossAttentionProbe
from omoide.models.engine import Engine
from omoide.models.tensors import padded

_FEED_FORWARD = (".DenseReluDense", ".fc1", ".mlp", ".feed_forward", ".ffn")


class TorchEngine(Engine):
    name = "torch"

    def __init__(self, model: Any, device: str | None = "cpu", key: str | None = None) -> None:
        """With no device the model stays where it is, which may be on several."""
        self.model = (model if device is None else to_device(model, device)).eval()
        self.device: torch.device = self.model.device
        self.precision = str(model.dtype).removeprefix("torch.")
        self.key = key_layer(model, key)
        self.arguments = inspect.signature(model.forward).parameters
        self.cross_attention = CrossAttentionProbe(model)
        self._captured = threading.local()  # Threads may share the model, but not its states.
        self.hook = self.key.register_forward_pre_hook(self._capture, with_kwargs=True)

    def _capture(self, _module: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> None:
        self._captured.states = arguments[0] if arguments else named.get("hidden_states")

    def states(self, rows: int) -> Tensor:
        """The key states [rows, positions, dimensions] of this thread's last forward pass."""
        states, self._captured.states = getattr(self._captured, "states", None), None
        if not (
            isinstance(states, Tensor) and states.is_floating_point() and states.ndim in (2, 3)
        ):
            raise ModelError(
                "The key layer is not given a state for each token; "
                "name a feed-forward block, a norm or the output layer with ‹key›."
            )
        return states.reshape(rows, -1, states.shape[-1]).to(self.device, torch.float32)

    @torch.no_grad()
    def encode(self, sources: Sequence[Sequence[int]], fused: int = 1) -> "TorchDecoder":
        if not self.model.config.is_encoder_decoder:
            tokens = padded(sources, -1, self.device, on_left=True)
            return CausalDecoder(self, tokens.clamp(min=0), (tokens >= 0).long())
        encoded, mask = self.encoded(sources)
        encoded = type(encoded)(last_hidden_state=concatenate_rows(encoded[0], fused, 1))
        return Seq2SeqDecoder(self, encoded, concatenate_rows(mask, fused, 1))

    @torch.no_grad()
    def source_states(self, sources: Sequence[Sequence[int]]) -> Tensor:
        states: Tensor = self.encoded(sources)[0][0].float()
        return states

    def encoded(self, sources: Sequence[Sequence[int]]) -> tuple[Any, Tensor]:
        """The encoder's output, and the mask of its padding."""
        tokens = padded(sources, -1, self.device)
        mask = (tokens >= 0).long()
        tokens = tokens.where(mask.bool(), self.model.config.pad_token_id or 0)
        return self.model.get_encoder()(input_ids=tokens, attention_mask=mask), mask


class TorchDecoder:
    def __init__(self, engine: TorchEngine, mask: Tensor) -> None:
        self._engine = engine
        self._mask = mask
        self._cache: Any = None

    def step(self, tokens: Tensor, attending: bool = False) -> Prediction:
        logits = self._run(tokens)
        return Prediction(logits.float().log_softmax(-1), self._engine.states(len(tokens)))

    def read(self, tokens: Tensor) -> Tensor:
        engine = self._engine
        is_head = engine.key is engine.model.get_output_embeddings()
        can_skip = "logits_to_keep" in engine.arguments and not is_head
        self._run(tokens, **({"logits_to_keep": 1} if can_skip else {}))
        return engine.states(len(tokens))

    @torch.no_grad()
    def _run(self, tokens: Tensor, **options: int) -> Tensor:
        inputs = self._inputs(tokens) | options
        result = self._engine.model(
            **inputs, attention_mask=self._mask, cache=self._cache, use_cache=True
        )
        self._cache = result.cache
        logits: Tensor = result.logits
        return logits

    def _inputs(self, tokens: Tensor) -> dict[str, Any]:
        raise NotImplementedError

    def reorder(self, parents: Sequence[int], width: int) -> None:
        rows = torch.tensor(parents, device=self._engine.device)
        self._mask = self._mask[rows]
        self._cache.reorder_cache(rows)

    def rewind(self, positions: int) -> None:
        if not self._cache.is_croppable:
            raise ModelError("This model cannot take back a draft; pass ‹no-drafts›.")
        self._cache.crop(-positions)


class Seq2SeqDecoder(TorchDecoder):
    def __init__(self, engine: TorchEngine, encoded: Any, mask: Tensor) -> None:
        super().__init__(engine, mask)
        self._encoded = encoded

    def step(self, tokens: Tensor, attending: bool = False) -> Prediction:
        if not attending:
            return super().step(tokens)
        probe = self._engine.cross_attention
        with probe.recording() as recorded:
            prediction = super().step(tokens)
        return replace(prediction, attention=probe.attention(recorded, self._mask))

    def _inputs(self, tokens: Tensor) -> dict[str, Any]:
        return {"encoder_outputs": self._encoded, "decoder_input_ids": tokens}

    def reorder(self, parents: Sequence[int], width: int) -> None:
        super().reorder(parents, width)
        self._encoded = type(self._encoded)(last_hidden_state=self._encoded[0][list(parents)])


class CausalDecoder(TorchDecoder):
    def __init__(self, engine: TorchEngine, sources: Tensor, mask: Tensor) -> None:
        super().__init__(engine, mask)
        self._length = 0
        if getattr(engine.model.config.get_text_config(), "sliding_window", None):
            self._cache = transformers.DynamicCache()  # The model's own forgets too much to rewind.
        if sources.shape[1]:
            self.read(sources)

    def _inputs(self, tokens: Tensor) -> dict[str, Any]:
        self._length += tokens.shape[1]
        missing = self._length - self._mask.shape[1]
        self._mask = torch.nn.functional.pad(self._mask, (0, missing), value=1)  # or cut
        if "position_ids" not in self._engine.arguments:
            return {"input_ids": tokens}
        places = (self._mask.cumsum(1) - 1).clamp(min=0)
        return {"input_ids": tokens, "position_ids": places[:, -tokens.shape[1] :]}

    def rewind(self, positions: int) -> None:
        super().rewind(positions)
        self._length -= positions


def to_device(model: Any, device: str) -> Any:
    try:
        if (place := torch.device(device)).type == "cuda":
            # cuDNN's attention takes a tenth of a second to plan for each new length of text.
            torch.backends.cuda.enable_cudnn_sdp(False)
        return model.to(place)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ModelError(
            f"PyTorch cannot use the device {device!r} here; choose another, such as cpu."
        ) from error


def key_layer(model: Any, name: str | None = None) -> Any:
    """The module whose input is the kNN key: the named one, or else the last feed-forward block."""
    modules = dict(model.named_modules())
    decoder = model.get_decoder() if model.config.is_encoder_decoder else model
    blocks = [module for path, module in decoder.named_modules() if path.endswith(_FEED_FORWARD)]
    example = next((path for path, module in modules.items() if module in blocks[-1:]), "lm_head")
    if name is not None and (not name or name not in modules):
        raise ModelError(f"The model has no module named {name!r}; name one such as {example}.")
    if name is None and not blocks:
        raise ModelError(
            f"omoide finds no feed-forward block in this {model.config.model_type} model; name the "
            f"module whose input should be the key with ‹key›, such as {example}."
        )
    return blocks[-1] if name is None else modules[name]
