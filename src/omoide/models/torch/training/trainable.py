"""A loaded model's network, for fine-tuning."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from omoide.models.checkpoints import find_checkpoint
from omoide.models.model import Model
from omoide.models.tensors import padded
from omoide.models.torch.engine import TorchEngine
from omoide.models.torch.hooks import before
from omoide.models.torch.pretrained import save_network
from omoide.models.torch.training.precision import first_output

Tokens = Sequence[Sequence[int]]


class Trainable:
    def __init__(self, model: Model) -> None:
        assert isinstance(model.engine, TorchEngine)
        self._model = model
        self.network: Any = model.engine.model

    def logits(self, sources: Tokens, givens: Tokens, targets: Tokens) -> Tensor:
        """The logits [tokens, vocabulary] of the targets, after their sources and `givens`."""
        prompt, device = self._model.prompt, self._model.engine.device
        sources = [[*prompt.source_prefix, *each, *prompt.source_suffix] for each in sources]
        if self._model.info.causal:
            givens = [[*source, *given] for source, given in zip(sources, givens, strict=True)]
        rows = [[*given, *target[:-1]] for given, target in zip(givens, targets, strict=True)]
        tokens = padded(rows, -1, device)
        firsts = tokens.new_tensor([len(given) - 1 for given in givens])
        wanted = (tokens >= 0) & (torch.arange(tokens.shape[1], device=device) >= firsts[:, None])

        read = tokens if self._model.info.causal else padded(sources, -1, device)
        inputs = {"input_ids": read.clamp(min=0), "attention_mask": (read >= 0).long()}
        if not self._model.info.causal:
            inputs["decoder_input_ids"] = tokens.clamp(min=0)
        # The output layer is up to half the work, and padding and prompts need none of it.
        with before(self.network.get_output_embeddings(), lambda states: states[wanted][None]):
            logits = first_output(self.network, **inputs, use_cache=False)
        return logits.squeeze(0)

    def save(self, folder: Path) -> None:
        save_network(self.network, find_checkpoint(self._model.name), folder)
