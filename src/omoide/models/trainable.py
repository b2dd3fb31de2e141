"""A model's network with gradients, and saving it as a checkpoint like the one it came from."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

from omoide.models.checkpoints import Checkpoint, find_checkpoint
from omoide.models.model import Model
from omoide.models.precision import first_output
from omoide.models.tensors import padded
from omoide.models.torch_engine import TorchEngine

Tokens = Sequence[Sequence[int]]

_TOKENIZER_FILES = (".jinja", ".json", ".model", ".spm", ".txt")


class Trainable:
    def __init__(self, model: Model) -> None:
        assert isinstance(model.engine, TorchEngine)
        self._model = model
        self.network: Any = model.engine.model

    def logits(self, sources: Tokens, givens: Tokens, targets: Tokens) -> Tensor:
        """[tokens, vocabulary], of each target token in turn, after its source and given tokens."""
        prompt, device = self._model.prompt, self._model.engine.device
        sources = [[*prompt.source_prefix, *each, *prompt.source_suffix] for each in sources]
        if self._model.card.causal:
            givens = [[*source, *given] for source, given in zip(sources, givens, strict=True)]
        rows = [[*given, *target[:-1]] for given, target in zip(givens, targets, strict=True)]
        tokens = padded(rows, -1, device)
        firsts = tokens.new_tensor([len(given) - 1 for given in givens])
        wanted = (tokens >= 0) & (torch.arange(tokens.shape[1], device=device) >= firsts[:, None])

        read = tokens if self._model.card.causal else padded(sources, -1, device)
        inputs = {"input_ids": read.clamp(min=0), "attention_mask": (read >= 0).long()}
        if not self._model.card.causal:
            inputs["decoder_input_ids"] = tokens.clamp(min=0)
        # The output layer is up to half the work, and padding and prompts need none of it.
        head = self.network.get_output_embeddings()
        with head.register_forward_pre_hook(lambda _, states: (states[0][wanted][None],)):
            logits = first_output(self.network, **inputs, use_cache=False)
        return logits.squeeze(0)

    def save(self, folder: Path) -> None:
        save_network(self.network, find_checkpoint(self._model.name), folder)


def save_network(network: Any, start: Checkpoint, folder: Path) -> None:
    """With the tokenizer of the checkpoint that it started from."""
    folder.mkdir(exist_ok=True)
    for path in start.files.iterdir():
        is_index = path.name.endswith(".index.json")  # of weights that are not these
        if path.suffix in _TOKENIZER_FILES and path.is_file() and not is_index:
            shutil.copyfile(path, folder / path.name)
    save_weights(network, folder)


def save_weights(network: Any, folder: Path) -> None:
    logging = transformers.utils.logging
    bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        network.save_pretrained(folder)
    finally:
        if bars:
            logging.enable_progress_bar()
