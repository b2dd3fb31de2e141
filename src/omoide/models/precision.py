"""Mixed precision for training: products in bfloat16; weights, scores and losses in float32."""

from typing import Any

import torch
from torch import Tensor


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Where it is emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # The public `get_capabilities` is newer than the oldest torch that we support.
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def first_output(network: Any, **inputs: Any) -> Tensor:
    """States or logits, in the type of the weights. In eval mode they are exact."""
    device = network.device
    if not (network.training and has_bfloat16(device)):
        output: Tensor = network(**inputs)[0]
        return output
    with torch.autocast(device.type, torch.bfloat16):
        output = network(**inputs)[0]
    return output.to(network.dtype)
