"""Taking the head out of a masked language model."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from omoide.models.checkpoints import Checkpoint
from omoide.models.encoders.heads import HeadWeights
from omoide.models.encoders.reader import Floats
from omoide.models.encoders.vocabulary import digest_of
from omoide.models.torch.pretrained import NO_FOREIGN_CODE, load_tokenizer, loading

_TOLERANCE = 0.02  # in logits; GELU's approximations stay within it


def save_head(checkpoint: Checkpoint, folder: Path) -> None:
    """Write its arrays, or else why there are none."""
    tokenizer, network = load_tokenizer(checkpoint), load_masked_lm(checkpoint)
    problem = None
    if network is None:
        problem = "has no weights of a masked-LM head"
    elif head := _head(network, max(tokenizer.get_vocab().values()) + 1):
        for each in fields(head):
            np.save(folder / f"{each.name}.npy", getattr(head, each.name))
    else:
        problem = "has a head unlike BERT's, which omoide cannot use"
    about = {"problem": problem, "vocabulary": digest_of(tokenizer)}
    (folder / "head.json").write_text(json.dumps(about))


def load_masked_lm(checkpoint: Checkpoint) -> Any:
    """None where the checkpoint has no such head."""
    with loading(checkpoint, "head"):
        config = transformers.AutoConfig.from_pretrained(checkpoint.files, trust_remote_code=False)
        if (
            config.is_encoder_decoder
            or type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING
        ):
            return None
        network, report = transformers.AutoModelForMaskedLM.from_pretrained(
            checkpoint.files, dtype=torch.float32, output_loading_info=True, **NO_FOREIGN_CODE
        )
    # transformers fills in what is missing at random, whatever the configuration declares.
    return None if report["missing_keys"] else network.eval()


@torch.inference_mode()
def _head(network: Any, tokens: int) -> HeadWeights | None:
    """Each family names the layers in its own way, so they go by kind, and are then checked."""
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
    found = head.logits(network.base_model(input_ids=sample)[0][0].numpy())
    expected = network(input_ids=sample).logits[0, :, :tokens].numpy()
    return head if np.allclose(found, expected, atol=_TOLERANCE) else None


def _weights(layer: Any) -> tuple[Floats, Floats]:
    bias = torch.zeros(len(layer.weight)) if layer.bias is None else layer.bias
    return layer.weight.detach().numpy(), bias.detach().numpy()
