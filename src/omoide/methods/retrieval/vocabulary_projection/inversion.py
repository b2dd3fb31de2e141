"""The first step of lexical enrichment (Ram et al., 2023): a vector that the head reads as t.

    s_t = argmax_s log Head(s)[t]

Adam starts from the token's embedding. Each round checks the full softmax, retires the rows that
have converged, and takes a few steps against just the closest competitors of the rest. No row
depends on another, so they may be found in any order.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from omoide.models.encoders.arrays import Ids
from omoide.models.encoders.heads import HeadWeights

RATE = 0.01
CONVERGED = 0.1  # cross-entropy
COMPETITORS = 64
STEPS = 8  # a round
ROUNDS = 60  # at most


class Inverter:
    def __init__(self, weights: HeadWeights, device: str | None) -> None:
        self._head = weights.as_tensors(device or "cpu")
        self._epsilon = weights.epsilon.item()

    def invert(self, tokens: Ids) -> tuple[NDArray[np.float16], NDArray[np.bool_]]:
        """s_t of each token, and whether it has converged."""
        output, bias = self._head.output, self._head.bias
        targets = torch.tensor(tokens, device=output.device)
        vectors = self._start(targets).requires_grad_()
        found, waiting = vectors.detach().half(), torch.arange(len(tokens), device=output.device)
        optimiser = torch.optim.Adam([vectors], RATE)
        for round in range(ROUNDS + 1):
            with torch.no_grad():
                found[waiting] = vectors[waiting].half()  # What is checked is what is kept.
                logits = torch.addmm(bias, self._g(found[waiting].float()), output.T)
                losses = functional.cross_entropy(logits, targets[waiting], reduction="none")
            waiting, logits = (each[~(losses <= CONVERGED)] for each in (waiting, logits))
            if not len(waiting) or round == ROUNDS:
                break
            own = targets[waiting, None]
            logits.scatter_(1, own, -torch.inf)
            competitors = logits.topk(min(COMPETITORS, len(bias) - 1)).indices
            field = torch.cat([own, competitors], 1)
            rows, biases = output[field], bias[field]  # [waiting, 1 + competitors, inner]
            for _ in range(STEPS):
                optimiser.zero_grad()
                scores = (self._g(vectors[waiting])[:, None] @ rows.mT)[:, 0] + biases
                (-scores.log_softmax(1)[:, 0].sum()).backward()
                optimiser.step()
        return found.cpu().numpy(), ~np.isin(np.arange(len(tokens)), waiting.cpu().numpy())

    def _start(self, targets: Tensor) -> Tensor:
        embeddings, dense = self._head.output[targets], self._head.dense
        # ALBERT's and ELECTRA's embeddings are narrower than their states.
        start: Tensor = embeddings if embeddings.shape[1] == dense.shape[1] else embeddings @ dense
        return start

    def _g(self, vectors: Tensor) -> Tensor:
        head = self._head
        x = functional.gelu(functional.linear(vectors, head.dense, head.dense_bias))
        return functional.layer_norm(x, x.shape[1:], head.scale, head.shift, self._epsilon)
