"""Saving a network as an ordinary checkpoint."""

import shutil
from pathlib import Path
from typing import Any

from omoide.models.checkpoints import Checkpoint
from omoide.models.torch.pretrained import without_bars

_TOKENIZER_FILES = (".jinja", ".json", ".model", ".spm", ".txt")


def save_network(network: Any, start: Checkpoint, folder: Path) -> None:
    """With the tokenizer of the checkpoint that it started from."""
    folder.mkdir(exist_ok=True)
    for path in start.files.iterdir():
        is_index = path.name.endswith(".index.json")  # of weights that are not these
        if path.suffix in _TOKENIZER_FILES and path.is_file() and not is_index:
            shutil.copyfile(path, folder / path.name)
    save_weights(network, folder)


def save_weights(network: Any, folder: Path) -> None:
    with without_bars():
        network.save_pretrained(folder)
