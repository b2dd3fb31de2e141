"""Masked language models, tiny and with random weights."""

import torch
import transformers as hf
from tiny_encoders import build as build_encoder


def build(family, folder, seed=0, **changes):
    """With the tokenizer of the tiny encoders, and a head sharp enough to be sure of a token."""
    config = hf.AutoConfig.from_pretrained(build_encoder(family, folder), **changes)
    torch.manual_seed(seed)
    model = hf.AutoModelForMaskedLM.from_config(config)
    with torch.no_grad():
        for weight in model.parameters():
            weight += 0.1 * torch.randn_like(weight) * (weight.ndim == 1)
        model.get_output_embeddings().weight.mul_(3)
    model.save_pretrained(folder)
    return str(folder)
