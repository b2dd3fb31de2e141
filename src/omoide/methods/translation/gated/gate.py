"""The gate: a small network that predicts each neighbour's weight wᵢ, and λ, from their features.

p(y) = λ · Σᵢ wᵢ · 1[tokenᵢ = y] + (1 − λ) · p_model(y)
"""

import math
from dataclasses import asdict, astuple, dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from omoide.methods.mixing.gate_file import GATE_FILE, load_gate, save_gate
from omoide.methods.mixing.interpolation import MAX_LAMBDA
from omoide.methods.translation.gated.features import FEATURES

SHIPPED = Path(__file__).with_name(GATE_FILE)
_ABSENT = -1e4  # the logit where there is no neighbour


@dataclass(frozen=True)
class Calibration:
    """How decoding departs from the trained likelihood. It is saved with the weights."""

    # Added to λ's logit. Training hedges against being wrong, which is worth nothing to an argmax.
    logit_offset: float
    # A smaller λ becomes 0, since it would only tip the model's own close calls.
    min_lambda: float
    # The same at the first token, where every entry's start is near and a wrong one does most harm.
    min_first_lambda: float
    # What a neighbour's logit loses for each memory that stands before its own.
    rank_penalty: float

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, astuple(self))):
            raise ValueError(f"{self} is not finite.")


class TranslationGate(nn.Module):
    def __init__(self, width: int, calibration: Calibration) -> None:
        super().__init__()
        self.calibration = calibration
        self.encoder = nn.Sequential(
            nn.Linear(len(FEATURES), width), nn.SiLU(), nn.Linear(width, width // 2), nn.SiLU()
        )
        self.weight_head = nn.Linear(width // 2, 1)
        self.lambda_head = nn.Sequential(
            nn.Linear(width // 2, width // 2), nn.SiLU(), nn.Linear(width // 2, 1)
        )

    def forward(
        self, features: Tensor, present: Tensor, bias: Tensor | float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """The neighbours' weights [..., k], and the logit of λ [..., 1]."""
        encoded = self.encoder(features)  # [..., k, width / 2]
        weights = (self.weight_head(encoded)[..., 0] + bias).where(present, _ABSENT).softmax(-1)
        logit = self.lambda_head((weights[..., None] * encoded).sum(-2))
        return weights, logit.where(present[..., :1], _ABSENT)

    def calibrated(
        self, features: Tensor, present: Tensor, ranks: Tensor, is_first: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The neighbours' weights [..., k] and λ [..., 1], as decoding uses them."""
        calibration = self.calibration
        weights, logit = self(features, present, -calibration.rank_penalty * ranks)
        lambda_ = (logit + calibration.logit_offset).sigmoid().clamp(max=MAX_LAMBDA)
        floor = torch.where(is_first, calibration.min_first_lambda, calibration.min_lambda)
        return weights, lambda_.where(logit.sigmoid() >= floor, 0)

    def loss(self, features: Tensor, present: Tensor, right: Tensor, log_probs: Tensor) -> Tensor:
        """The negative log-likelihood of each reference token.

        `right` marks the neighbours that have it, and `log_probs` are the model's for it.
        """
        weights, logit = self(features, present)
        from_memory = (weights * right).sum(-1).clamp(min=1e-20).log()
        return -torch.logaddexp(
            nn.functional.logsigmoid(logit[..., 0]) + from_memory,
            nn.functional.logsigmoid(-logit[..., 0]) + log_probs,
        )

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "TranslationGate":
        return load_gate(
            path,
            FEATURES,
            lambda weights, saved: cls(len(weights["encoder.0.weight"]), Calibration(**saved)),
        )

    def save(self, path: Path) -> None:
        save_gate(self, path, FEATURES, **asdict(self.calibration))
