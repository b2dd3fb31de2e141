"""The gate: a small network that weighs each neighbour, and decides how far to trust them all."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from omoide.methods.training.layers import seeded
from omoide.methods.translation.gated.datastore import FEATURES

SHIPPED = Path(__file__).with_name("gate.safetensors")
_ABSENT = -1e4


class Gate(nn.Module):
    def __init__(self, width: int = 96) -> None:
        super().__init__()
        self.describe = nn.Sequential(
            nn.Linear(FEATURES, width), nn.SiLU(), nn.Linear(width, width // 2), nn.SiLU()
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

    def loss(self, features: Tensor, present: Tensor, right: Tensor, log_probs: Tensor) -> Tensor:
        """The negative log-likelihood of each reference token.

        `right` marks the neighbours that have it, and `log_probs` are the model's for it.
        """
        shares, trust = self(features, present)
        from_memory = (shares * right).sum(-1).clamp(min=1e-20).log()
        return -torch.logaddexp(
            nn.functional.logsigmoid(trust[..., 0]) + from_memory,
            nn.functional.logsigmoid(-trust[..., 0]) + log_probs,
        )

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "Gate":
        weights = load_file(path)
        gate = seeded(lambda: cls(len(weights["describe.0.weight"])))
        gate.load_state_dict(weights)
        return gate.requires_grad_(False)

    def save(self, path: Path) -> None:
        save_file(self.state_dict(), path)
