"""A causal model of words: Llama's layers, with adaptive input and softmax as options.

Both cut a vocabulary that is sorted by frequency into bands, each half as wide as the one before.
With neither, the checkpoint is an ordinary Llama.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from omoide.models.specs.info import ADAPTIVE_FAMILY
from omoide.models.torch.training.precision import mixed_precision
from omoide.models.torch.training.scratch import END, PADDING, Shape

NARROWING = 2


class AdaptiveInput(nn.Module):
    """Adaptive input embeddings (Baevski and Auli, 2019)."""

    def __init__(self, width: int, vocabulary: int, cutoffs: Sequence[int]) -> None:
        super().__init__()
        self._bands, self._width = list(pairwise([0, *cutoffs, vocabulary])), width
        sizes = [(b - a, max(1, width // NARROWING**n)) for n, (a, b) in enumerate(self._bands)]
        self.tables = nn.ModuleList(nn.Embedding(*size) for size in sizes)
        self.widenings = nn.ModuleList(nn.Linear(own, width, bias=False) for _, own in sizes)

    def forward(self, tokens: Tensor) -> Tensor:
        found = torch.zeros(*tokens.shape, self._width, device=tokens.device)
        for (first, end), table, widen in zip(
            self._bands, self.tables, self.widenings, strict=True
        ):
            inside = (first <= tokens) & (tokens < end)
            found[inside] = widen(table(tokens[inside] - first)).to(found.dtype)
        return found


class AdaptiveSoftmax(nn.Module):
    """Adaptive softmax (Grave et al., 2017). Its log-probabilities serve as logits."""

    def __init__(self, width: int, vocabulary: int, cutoffs: Sequence[int]) -> None:
        super().__init__()
        self.out_features = vocabulary
        self.clusters = nn.AdaptiveLogSoftmaxWithLoss(width, vocabulary, cutoffs, NARROWING)

    def forward(self, states: Tensor) -> Tensor:
        with torch.autocast(states.device.type, enabled=False):
            log_probs = self.clusters.log_prob(states.flatten(0, -2).float())
        return log_probs.view(*states.shape[:-1], self.out_features)


class AdaptiveConfig(transformers.LlamaConfig):
    model_type = ADAPTIVE_FAMILY


class AdaptiveForCausalLM(transformers.LlamaForCausalLM):
    config_class = AdaptiveConfig

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        sizes = config.hidden_size, config.vocab_size, config.cutoffs
        if config.adaptive_input:
            self.model.add_module("embed_tokens", AdaptiveInput(*sizes))
        if config.adaptive_softmax:
            self.add_module("lm_head", AdaptiveSoftmax(*sizes))


transformers.AutoConfig.register(ADAPTIVE_FAMILY, AdaptiveConfig)
transformers.AutoModelForCausalLM.register(AdaptiveConfig, AdaptiveForCausalLM)


def new_word_network(
    shape: Shape, vocabulary: int, cutoffs: Sequence[int], softmax: bool, input: bool
) -> Any:
    settings: dict[str, Any] = {
        "vocab_size": vocabulary,
        "hidden_size": shape.width,
        "intermediate_size": shape.feed_forward,
        "num_hidden_layers": shape.layers,
        "num_attention_heads": shape.heads,
        "attention_dropout": shape.dropout,
        "max_position_embeddings": shape.positions,
        "initializer_range": (3 * shape.width) ** -0.5,
        "tie_word_embeddings": False,
        "bos_token_id": END,
        "eos_token_id": END,
        "pad_token_id": PADDING,
    }
    if not (cutoffs and (softmax or input)):
        return transformers.LlamaForCausalLM(transformers.LlamaConfig(**settings))
    settings |= {"cutoffs": list(cutoffs), "adaptive_softmax": softmax, "adaptive_input": input}
    network = AdaptiveForCausalLM(AdaptiveConfig(**settings))
    for table in getattr(network.get_input_embeddings(), "tables", ()):
        nn.init.normal_(table.weight, std=shape.width**-0.5)  # Widened, they are as a plain one.
    return network


def word_losses(network: Any, tokens: Tensor) -> Tensor:
    """The loss [tokens] of all but each row's first token, without scoring unneeded bands."""
    is_real, head = tokens[:, 1:] != PADDING, network.get_output_embeddings()
    right = tokens[:, 1:][is_real]
    with mixed_precision(network):
        states = network.model(input_ids=tokens[:, :-1], use_cache=False)[0][is_real]
        if not isinstance(head, AdaptiveSoftmax):
            return nn.functional.cross_entropy(head(states).float(), right, reduction="none")
    losses: Tensor = -head.clusters(states.float(), right).output
    return losses
