"""`embedded-example`: He, Huang, Cui, Li and Liu (2021), "Fast and Accurate Neural Machine
Translation with Translation Memory". The closest entry's target, of fuzzy score s, is embedded

    TF-S    e_j = embedding(y′_j)
    TF-SS   e_j ← s · e_j
    TF-SA   e_j ← a_j · s · e_j,  a_j = 1 if y′_j translates a word that the input has

and read by an attention beside the self-attention of one decoder layer. Training takes

    loss = −log p(y | x, the example) − μ · log p(y | x)

The model is pretrained, so the new attention's output has a gain that starts at zero. Its
projections start as the identity, so that it passes on the tokens that the model leans to already.
The paper adds positions to e, which T5's states could not match. Here a key holds the token before
y′_j, and the query the one that was written last, so the attention finds its place by those.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from omoide.core.seams import Decoder, Query
from omoide.methods.options import at_least, between, one_of
from omoide.methods.resources import Resources
from omoide.methods.trained import require_trained
from omoide.methods.training.data import TrainingData
from omoide.methods.training.fine_tune import Batch
from omoide.methods.training.layers import trained_layers
from omoide.methods.translation.shared.objective import AugmentedObjective, queries_of
from omoide.methods.translation.shared.related_tokens import AlignedPair, words_of
from omoide.models.tensors import padded, rms, unit_rms
from omoide.models.torch.seq2seq_hooks import EncoderOutput, ParallelLayer, Seq2SeqHooks
from omoide.search.datastore.keys import LONGEST_ENTRY
from omoide.search.lexical.fuzzy import fuzzy_score
from omoide.text.segmentation.words import words

NAME = "embedded-example"
HEADS = 8
GAIN_SCALE = 20  # Adam moves a weight by about its rate a step, and the gain must reach 1.


@dataclass(frozen=True)
class EmbeddedExample:
    variant: str = "tf-sa"
    layer: int = -1  # of the decoder: 0 is the paper's, and -1 the top one
    plain_weight: float = 1.0  # μ; 0 trains with the example alone

    def __post_init__(self) -> None:
        one_of(("tf-s", "tf-ss", "tf-sa"), variant=self.variant)
        at_least(0, plain_weight=self.plain_weight)

    def objective(self, data: TrainingData) -> "ExampleObjective":
        return ExampleObjective(self, data)

    def augmenter(self, resources: Resources) -> "ClosestEntry":
        require_trained(resources.model.name, NAME, variant=self.variant, layer=self.layer)
        return ClosestEntry(resources)

    def network(self, resources: Resources) -> "ExampleNetwork":
        hooks = Seq2SeqHooks(resources.model, NAME)
        layer = trained_layers(lambda: ExampleLayer(hooks.width), resources)
        return ExampleNetwork(self, hooks, layer, resources)


@dataclass(frozen=True)
class ClosestEntry:
    resources: Resources

    def augment(self, query: Query, room: int) -> Query:
        hits = self.resources.retriever.retrieve(query.text)
        return replace(query, examples=[hit.entry for hit in hits[:1]])


class Embedded(NamedTuple):
    """The embedded example. It must not be normalised, or the factors s and a would cancel."""

    keys: Tensor  # [inputs, length, width]
    values: Tensor  # e
    is_real: Tensor  # [inputs, length]


def as_preceding(embeddings: Tensor) -> Tensor:
    """Rotate embeddings' dimensions, so that a preceding token differs from a current one."""
    return unit_rms(embeddings).roll(1, -1)


class ExampleLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(width, math.gcd(HEADS, width), batch_first=True)
        self.attention.in_proj_weight.data = torch.eye(width).repeat(3, 1)
        nn.init.eye_(self.attention.out_proj.weight)
        self.gain = nn.Parameter(torch.zeros(width))

    def forward(self, given: Tensor, own: Tensor, last: Tensor, example: Embedded) -> Tensor:
        """Add attention over the example to the output, `own`, of the self-attention."""
        keys, values = (pad(each, (0, 0, 1, 0)) for each in example[:2])  # with a null key
        is_padding = pad(~example.is_real, (1, 0))
        query = unit_rms(given) + unit_rms(own) + as_preceding(last)
        read: Tensor = self.attention(query, keys, values, is_padding, need_weights=False)[0]
        has_example = example.is_real.any(1)[:, None, None]
        return own + rms(own) * GAIN_SCALE * self.gain * read * has_example


@dataclass(frozen=True)
class ExampleNetwork:
    options: EmbeddedExample
    hooks: Seq2SeqHooks
    layer: ExampleLayer
    resources: Resources

    def decoder(self, queries: Sequence[Query]) -> Decoder:
        return self.hooks.decoder(queries, beside=self.beside(queries))

    def beside(self, queries: Sequence[Query]) -> ParallelLayer:
        hooks, (targets, factors) = self.hooks, zip(*self.examples(queries), strict=True)
        start = hooks.model.prompt.decoder_start[-1]
        tokens = padded([[start, *each] for each in targets], -1, hooks.device)
        weights = [[*its, *[0.0] * (tokens.shape[1] - 1 - len(its))] for its in factors]
        scales, embeddings = torch.tensor(weights).to(tokens.device), hooks.embeddings(tokens)
        values = scales[..., None] * unit_rms(embeddings[:, 1:])
        keys = values + scales[..., None] * as_preceding(embeddings[:, :-1])

        def read(given: Tensor, own: Tensor, last: Tensor, inputs: Tensor) -> Tensor:
            example = Embedded(keys[inputs], values[inputs], tokens[inputs, 1:] >= 0)
            return self.layer.forward(given, own, hooks.embeddings(last), example)

        return ParallelLayer(self.options.layer, read)

    def examples(self, queries: Sequence[Query]) -> list[tuple[Sequence[int], list[float]]]:
        """The tokens of each query's example, and their factors: 1, s or a · s."""
        resources, variant = self.resources, self.options.variant
        entries = [entry for query in queries for entry in query.examples if variant == "tf-sa"]
        keys, found = resources.keys_of(entries, is_short=True), []
        for query in queries:
            tokens: Sequence[int] = []
            factors: list[float] = []
            for entry in query.examples:
                similarity = fuzzy_score(words(query.text), words(entry.source))
                s = 1.0 if variant == "tf-s" else similarity
                tokens = resources.tokens_of(entry)[1][:LONGEST_ENTRY]
                factors = [s] * len(tokens)
                if keys.get(entry):
                    pair = AlignedPair.of(resources.model, keys[entry])
                    own = set(words_of(resources.model, query.tokens)[0])
                    factors = [s * any(pair.source[p] in own for p in its) for its in pair.links]
            found.append((tokens, factors))
        return found


class ExampleObjective(AugmentedObjective):
    needs_torch = True

    def __init__(self, options: EmbeddedExample, data: TrainingData) -> None:
        super().__init__(NAME, options, data)
        hooks = self.hooks
        between(-hooks.layers, hooks.layers - 1, layer=options.layer)
        layer = self.add(lambda: ExampleLayer(hooks.width))
        self.network = ExampleNetwork(options, hooks, layer, self.resources)
        if options.variant == "tf-sa":
            self.resources.make_keys(is_short=True)

    def loss(self, batch: Batch, done: float) -> Tensor:
        weight = self.network.options.plain_weight
        encoded = self.hooks.encode([each.text.source for each in batch])
        loss = self._forced(encoded, batch, self._example(batch)).mean()
        return loss + weight * self._forced(encoded, batch, None).mean() if weight else loss

    def losses(self, batch: Batch) -> Tensor:
        encoded = self.hooks.encode([each.text.source for each in batch])
        return self._forced(encoded, batch, self._example(batch))

    def _example(self, batch: Batch) -> ParallelLayer:
        closest = ClosestEntry(self.resources)
        return self.network.beside([closest.augment(query, 0) for query in queries_of(batch)])

    def _forced(self, encoded: EncoderOutput, batch: Batch, beside: ParallelLayer | None) -> Tensor:
        targets = [each.target for each in batch]
        return self.hooks.losses(self.hooks.force(encoded, targets, beside))
