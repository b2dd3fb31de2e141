"""Mixed precision for training: products in bfloat16; weights, scores and losses in float32."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware has bfloat16. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    # The public `get_capabilities` is newer than the oldest torch that we support.
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def mixed_precision(network: Any) -> AbstractContextManager[object]:
    """Autocast to bfloat16 while the network trains. In eval mode it does nothing."""
    device = network.device
    is_mixed = network.training and has_bfloat16(device)
    return torch.autocast(device.type, torch.bfloat16) if is_mixed else nullcontext()


def first_output(network: Any, **inputs: Any) -> Tensor:
    """Run a network, and return its states or logits in the type of its weights."""
    with mixed_precision(network):
        output: Tensor = network(**inputs)[0].to(network.dtype)
    return output
