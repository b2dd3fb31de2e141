"""Masked-LM heads, which project a vector onto the vocabulary. Cached, they need no torch."""

import json
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from safetensors import SafetensorError, safe_open

from omoide.core.errors import ModelError
from omoide.core.progress import Progress, silent
from omoide.models.arrays import Array, like, namespace, on_host
from omoide.models.checkpoints import Checkpoint, find_checkpoint, made_once
from omoide.models.encoders.arrays import Floats, normalised, whitened
from omoide.models.encoders.sentences import SentenceEncoder
from omoide.models.encoders.vocabulary import digest_of

LARGEST_WHOLE = 40_000  # tokens; `inspect` samples a larger vocabulary
SAMPLE = 8192  # tokens, at most
_BODY = ("embeddings.", "encoder.", "pooler.")  # the names of weights that are no part of a head
_TOKENS = 2048  # encoded between reports of progress
_TOLERANCE = 0.02  # in logits; GELU's approximations stay within it
_erf = np.vectorize(math.erf, [np.float32])


@dataclass(frozen=True)
class HeadWeights:
    """V·g(e) + bias, where g is a dense layer, GELU and LayerNorm."""

    dense: Array  # [inner, width]
    dense_bias: Array
    scale: Array
    shift: Array
    epsilon: Array
    output: Array  # V, [vocabulary, inner]
    bias: Array

    def to(self, device: str | None) -> "HeadWeights":
        """The head on an encoder's device. On a CPU it stays as arrays."""
        return self if device is None or device == "cpu" else self.as_tensors(device)

    def as_tensors(self, device: str) -> "HeadWeights":
        import torch

        from omoide.models.torch.engine import to_device

        own = (torch.tensor(getattr(self, each.name)) for each in fields(self))
        return HeadWeights(*(to_device(each, device) for each in own))

    def logits(self, vectors: Floats) -> Floats:
        x = like(vectors, self.dense) @ self.dense.T + self.dense_bias
        erf = _erf if isinstance(x, np.ndarray) else namespace(x).erf
        x = x * (1 + erf(x / math.sqrt(2))) / 2
        x = x - x.mean(-1, keepdims=True)
        x = x / namespace(x).sqrt((x * x).mean(-1, keepdims=True) + self.epsilon)
        return on_host((x * self.scale + self.shift) @ self.output.T + self.bias)


@dataclass(frozen=True)
class MaskedLmHead:
    """The masked-LM head of a checkpoint, untouched."""

    kind: ClassVar[Literal["true"]] = "true"
    checkpoint: Checkpoint
    weights: HeadWeights

    def logits(self, vectors: Floats) -> Floats:
        """The vectors must not be normalised, since g is sensitive to their scale."""
        return self.weights.logits(vectors)


@dataclass(frozen=True)
class ApproximateHead:
    """For an encoder without a head: similarity to its whitened vector of each single token."""

    kind: ClassVar[Literal["approximate"]] = "approximate"
    checkpoint: Checkpoint
    alone: Floats  # [vocabulary, width]
    output: Floats

    def logits(self, vectors: Floats) -> Floats:
        unit, common = normalised(vectors), self._common
        return (unit - unit @ common.T @ common) @ self.output.T

    @cached_property
    def _common(self) -> Floats:
        """The direction that all tokens share. In some encoders it would drown the rest."""
        return normalised(self.alone.mean(0, keepdims=True))


@dataclass(frozen=True)
class SampledHead:
    """An approximate head that holds every `stride`th token, and encodes others when asked."""

    kind: ClassVar[Literal["approximate"]] = "approximate"
    encoder: SentenceEncoder
    stride: int
    sample: Floats  # [ceil(vocabulary / stride), width]

    @property
    def checkpoint(self) -> Checkpoint:
        return self.encoder.checkpoint

    def including(self, tokens: Sequence[int]) -> ApproximateHead:
        """A head whose logits are those of the sample, and then of `tokens`."""
        alone = np.concatenate([self.sample, *_alone(self.encoder, tokens, silent)])
        return ApproximateHead(self.checkpoint, alone, normalised(whitened(alone)))


Head = MaskedLmHead | ApproximateHead


def load_head(encoder: SentenceEncoder, name: str | None, progress: Progress = silent) -> Head:
    """Load the named checkpoint's head, or the encoder's or its base's, or approximate one."""
    return _true_head(encoder, name) or _approximate(encoder, progress)


def load_head_or_sample(
    encoder: SentenceEncoder, name: str | None, progress: Progress = silent
) -> Head | SampledHead:
    """As `load_head`, but without encoding the whole of a large vocabulary."""
    if head := _true_head(encoder, name):
        return head
    is_large = encoder.vocabulary.size > LARGEST_WHOLE
    return _sampled(encoder, progress) if is_large else _approximate(encoder, progress)


def _true_head(encoder: SentenceEncoder, name: str | None) -> MaskedLmHead | None:
    if not encoder.recipe.keeps_states:
        if name:
            raise ModelError(
                f"{encoder.name} transforms its pooled states, so no masked-LM head can read its "
                "vectors; name no head, and one is approximated."
            )
        return None
    source = name or encoder.recipe.base
    checkpoint = find_checkpoint(source) if source else encoder.checkpoint
    weights, about = own_head(checkpoint)
    if weights is None:
        if name:
            raise ModelError(
                f"{name} {about['problem']}; name the masked language model that the retriever "
                "was trained from, or name no head, and one is approximated."
            )
        return None
    if name:
        width, own_width = weights.dense.shape[1], encoder.tokens_alone([0]).shape[1]
        remedy = f"name the model that {encoder.name} was trained from."
        if width != own_width:
            raise ModelError(f"The head of {name} is {width} wide, not {own_width}; {remedy}")
        if about["vocabulary"] != encoder.vocabulary.digest:
            raise ModelError(f"The head of {name} has another vocabulary; {remedy}")
    return MaskedLmHead(checkpoint, weights)


def own_head(checkpoint: Checkpoint) -> tuple[HeadWeights | None, dict[str, str]]:
    """A checkpoint's masked-LM head with its "vocabulary", or else None with the "problem"."""
    folder = made_once(checkpoint.prepared / "head", partial(_extract, checkpoint))
    about = json.loads((folder / "head.json").read_text())
    if about["problem"]:
        return None, about
    return HeadWeights(*(_array(folder, each.name) for each in fields(HeadWeights))), about


def input_embeddings(checkpoint: Checkpoint) -> Floats:
    def save(folder: Path) -> None:
        from omoide.models.encoders.networks import load_encoder

        table = load_encoder(checkpoint, "states").get_input_embeddings().weight
        np.save(folder / "embeddings.npy", table.detach().numpy())

    return _array(made_once(checkpoint.prepared / "embeddings", save), "embeddings")


def _extract(checkpoint: Checkpoint, folder: Path) -> None:
    """Save the weights of a checkpoint's masked-LM head, or else the reason why it has none."""
    about: dict[str, str | None] = {"problem": "has no weights of a masked-LM head"}
    if _may_have_head(checkpoint):
        from omoide.models.encoders.networks import load_masked_lm
        from omoide.models.torch.pretrained import load_tokenizer

        if (network := load_masked_lm(checkpoint)) is not None:
            tokenizer = load_tokenizer(checkpoint)
            if head := _read_head(network, max(tokenizer.get_vocab().values()) + 1):
                for each in fields(head):
                    np.save(folder / f"{each.name}.npy", getattr(head, each.name))
                about = {"problem": None, "vocabulary": digest_of(tokenizer)}
            else:
                about = {"problem": "has a head unlike BERT's, which omoide cannot use"}
    (folder / "head.json").write_text(json.dumps(about))


def _may_have_head(checkpoint: Checkpoint) -> bool:
    """Go by the weights' names, which saves loading PyTorch and the network for most encoders."""
    try:
        for path in checkpoint.weights:
            with safe_open(path, "numpy") as file:
                names = file.keys()
            if not all(name.startswith(_BODY) for name in names):
                return True
    except SafetensorError:  # It is in PyTorch's format, or damaged, which loading reports.
        return True
    return False


def _read_head(network: Any, tokens: int) -> HeadWeights | None:
    """Find the layers by their type, since each family names them differently, and test them."""
    import torch

    output = network.get_output_embeddings()
    others = {output, *network.base_model.modules()}
    own = [each for each in network.modules() if each not in others]
    dense = next((each for each in own if isinstance(each, torch.nn.Linear)), None)
    norm = next((each for each in own if isinstance(each, torch.nn.LayerNorm)), None)
    if dense is None or norm is None or output is None or len(output.weight) < tokens:
        return None
    head = HeadWeights(
        *_weights(dense),
        *_weights(norm),
        np.array([norm.eps], np.float32),
        *(each[:tokens] for each in _weights(output)),
    )
    sample = torch.arange(min(8, tokens))[None]
    with torch.inference_mode():
        found = head.logits(network.base_model(input_ids=sample)[0][0].numpy())
        expected = network(input_ids=sample).logits[0, :, :tokens].numpy()
    return head if np.allclose(found, expected, atol=_TOLERANCE) else None


def _weights(layer: Any) -> tuple[Floats, Floats]:
    weight = layer.weight.detach().numpy()
    bias = np.zeros(len(weight), np.float32) if layer.bias is None else layer.bias.detach().numpy()
    return weight, bias


def _approximate(encoder: SentenceEncoder, progress: Progress) -> ApproximateHead:
    def save(folder: Path) -> None:
        np.save(folder / "alone.npy", alone := _encoded_vocabulary(encoder, 1, progress))
        np.save(folder / "output.npy", normalised(whitened(alone)))

    folder = made_once(encoder.checkpoint.prepared / f"head-{encoder.fingerprint}", save)
    return ApproximateHead(encoder.checkpoint, _array(folder, "alone"), _array(folder, "output"))


def _sampled(encoder: SentenceEncoder, progress: Progress) -> SampledHead:
    # Ids go roughly by frequency, so a stride samples common and rare tokens alike.
    stride = math.ceil(encoder.vocabulary.size / SAMPLE)

    def save(folder: Path) -> None:
        np.save(folder / "alone.npy", _encoded_vocabulary(encoder, stride, progress))

    folder = made_once(encoder.checkpoint.prepared / f"head-{encoder.fingerprint}-{stride}", save)
    return SampledHead(encoder, stride, _array(folder, "alone"))


def _encoded_vocabulary(encoder: SentenceEncoder, stride: int, progress: Progress) -> Floats:
    logging.getLogger(__name__).info(
        "Approximating a head for %s, which has none; this happens once.", encoder.name
    )
    return np.concatenate(_alone(encoder, range(0, encoder.vocabulary.size, stride), progress))


def _alone(encoder: SentenceEncoder, ids: Sequence[int], progress: Progress) -> list[Floats]:
    """Each token's own unit vector, in batches."""
    parts = []
    with progress("Encoding the vocabulary", len(ids)) as advance:
        for first in range(0, len(ids), _TOKENS):
            parts.append(normalised(encoder.tokens_alone(ids[first : first + _TOKENS])))
            advance(len(parts[-1]))
    return parts


def _array(folder: Path, name: str) -> Floats:
    try:
        return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
    except (OSError, ValueError, EOFError) as error:
        raise ModelError(f"{folder} is damaged; delete it, and it is made again.") from error
