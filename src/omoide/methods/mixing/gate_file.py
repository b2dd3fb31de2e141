"""A gate's file: its weights, with its features' names and its calibration as metadata.

A gate that read its features in another order would give wrong scores and no error, so loading
compares the names.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from omoide.core.errors import ModelError

GATE_FILE = "gate.safetensors"

Network = TypeVar("Network", bound=nn.Module)


def save_gate(gate: nn.Module, path: Path, features: Sequence[str], **calibration: float) -> None:
    # safetensors orders several metadata fields at random; one gives the same bytes each time.
    header = json.dumps({"features": features, "calibration": calibration})
    safetensors.torch.save_file(gate.state_dict(), path, {"gate": header})


def load_gate(
    path: Path,
    features: Sequence[str],
    build: Callable[[Mapping[str, Tensor], Mapping[str, float]], Network],
) -> Network:
    """Load a frozen gate. `build` makes its network from the saved weights and calibration."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads(file.metadata()["gate"])
        if header["features"] != list(features):
            raise ModelError(
                f"The gate in {path} reads other features than this omoide computes; "
                "train it again."
            )
        weights = safetensors.torch.load_file(path)
        with torch.random.fork_rng(devices=[]):  # New layers draw on the caller's random numbers.
            gate = build(weights, header["calibration"])
        gate.load_state_dict(weights)
    except (OSError, LookupError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"{path} is missing or damaged; train the gate again.") from error
    return gate.requires_grad_(False)
