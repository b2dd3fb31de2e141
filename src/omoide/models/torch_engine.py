"""The PyTorch engine: transformers' own modules, for GPUs and for any architecture."""

import threading
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from omoide.core.errors import ModelError
from omoide.core.seams import Prediction
from omoide.models.tensors import padded


class TorchEngine:
    name = "torch"
    precision = "float32"

    def __init__(self, model: Any, device: str = "cpu") -> None:
        try:
            self.device = torch.device(device)
            self.model = model.to(self.device).eval()
        except (RuntimeError, AssertionError, ImportError) as error:
            raise ModelError(
                f"PyTorch cannot use the device {device!r} here; choose another, such as cpu."
            ) from error
        self.captured = threading.local()  # Threads may share the model, but not its states.
        key_layer(model).register_forward_pre_hook(self._capture)

    def _capture(self, _module: torch.nn.Module, arguments: tuple[Tensor, ...]) -> None:
        self.captured.states = arguments[0]

    @torch.no_grad()
    def encode(self, sources: Sequence[Sequence[int]]) -> "TorchDecoder":
        tokens = padded(sources, -1, self.device)
        mask = tokens >= 0
        tokens = tokens.where(mask, self.model.config.pad_token_id or 0)
        encoded = self.model.get_encoder()(input_ids=tokens, attention_mask=mask.long())
        return TorchDecoder(self, encoded, mask.long())


class TorchDecoder:
    def __init__(self, engine: TorchEngine, encoded: Any, mask: Tensor) -> None:
        self._engine = engine
        self._encoded = encoded
        self._mask = mask
        self._cache: Any = None

    @torch.no_grad()
    def step(self, tokens: Tensor) -> Prediction:
        result = self._engine.model(
            encoder_outputs=self._encoded,
            attention_mask=self._mask,
            decoder_input_ids=tokens,
            cache=self._cache,
            use_cache=True,
        )
        self._cache = result.cache
        states = self._engine.captured.states.reshape(*tokens.shape, -1)
        return Prediction(result.logits.float().log_softmax(-1), states.float())

    def reorder(self, parents: Sequence[int], width: int) -> None:
        rows = torch.tensor(parents, device=self._engine.device)
        self._encoded = type(self._encoded)(last_hidden_state=self._encoded[0][rows])
        self._mask = self._mask[rows]
        self._cache.reorder_cache(rows)

    def rewind(self, positions: int) -> None:
        self._cache.crop(-positions)


def key_layer(model: Any) -> torch.nn.Module:
    """The module whose input is the key: the last feed-forward block, else the output layer."""
    layers = {
        name: module
        for name, module in model.get_decoder().named_modules()
        if name.endswith((".DenseReluDense", ".fc1"))
    }
    layer: torch.nn.Module = [model.get_output_embeddings(), *layers.values()][-1]
    return layer
