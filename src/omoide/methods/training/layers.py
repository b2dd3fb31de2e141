"""The layers that a method adds to a model: making them, saving them and loading them."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import safetensors.torch
import torch
from torch import nn

from omoide.core.errors import ModelError
from omoide.methods.resources import Resources

LAYERS_FILE = "method.safetensors"

Layers = TypeVar("Layers", bound=nn.Module)


def seeded(make: Callable[[], Layers], seed: int = 0) -> Layers:
    """Make layers with the same initial weights each time, leaving torch's random state alone."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed % 2**63)
        return make()


def save_layers(layers: nn.Module, folder: Path) -> None:
    safetensors.torch.save_model(layers, str(folder / LAYERS_FILE))


def trained_layers(make: Callable[[], Layers], resources: Resources) -> Layers:
    """Make layers and load their weights from the model's folder, frozen and on its device."""
    layers, path = seeded(make), Path(resources.model.name).expanduser() / LAYERS_FILE
    try:
        safetensors.torch.load_model(layers, path)
    except (OSError, RuntimeError, safetensors.SafetensorError) as error:
        raise ModelError(f"{path} is missing or damaged; train the model again.") from error
    return layers.to(resources.model.engine.device).eval().requires_grad_(False)
