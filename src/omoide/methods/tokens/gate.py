"""The gate: a small network that weighs each neighbour, and decides how far to trust them all."""

import zlib
from pathlib import Path

import torch
from safetensors.torch import load_file, save, save_file
from torch import Tensor, nn

_ABSENT = -1e4


class Gate(nn.Module):
    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.describe = nn.Sequential(
            nn.Linear(features, width), nn.SiLU(), nn.Linear(width, width // 2), nn.SiLU()
        )
        self.weigh = nn.Linear(width // 2, 1)
        self.trust = nn.Sequential(
            nn.Linear(width // 2, width // 2), nn.SiLU(), nn.Linear(width // 2, 1)
        )

    def forward(
        self, features: Tensor, present: Tensor, bias: Tensor | float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """The neighbours' shares [..., k], and the logit of λ [..., 1]."""
        described = self.describe(features)  # [..., k, width / 2]
        shares = (self.weigh(described)[..., 0] + bias).where(present, _ABSENT).softmax(-1)
        trust = self.trust((shares[..., None] * described).sum(-2))
        return shares, trust.where(present[..., :1], _ABSENT)

    @classmethod
    def load(cls, path: Path) -> "Gate":
        weights = load_file(path)
        gate = cls(*reversed(weights["describe.0.weight"].shape))
        gate.load_state_dict(weights)
        return gate.requires_grad_(False)

    def checksum(self) -> int:
        return zlib.crc32(save(self.state_dict()))

    def save(self, path: Path) -> None:
        save_file(self.state_dict(), path)


def gate_loss(shares: Tensor, trust: Tensor, right: Tensor, log_probs: Tensor) -> Tensor:
    """The negative log-likelihood of each reference token.

    `right` marks the neighbours that have it, and `log_probs` are the model's for it.
    """
    from_memory = (shares * right).sum(-1).clamp(min=1e-20).log()
    return -torch.logaddexp(
        nn.functional.logsigmoid(trust[..., 0]) + from_memory,
        nn.functional.logsigmoid(-trust[..., 0]) + log_probs,
    )
