"""Encoders, cross-encoders and readers, tiny and with random weights."""

import json
import re

import tokenizers
import torch
import transformers as hf
from tiny_models import SENTENCES

CONVERTIBLE = ("bert", "roberta", "distilbert")
FAMILIES = (*CONVERTIBLE, "mpnet")


def build(family, folder, labels=None, spans=False):
    words = sorted(set(re.findall(r"[a-z0-9]+|\S", " ".join(SENTENCES).lower())))
    listed = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", *words]  # Training would number them by chance.
    backend = tokenizers.BertWordPieceTokenizer({word: id for id, word in enumerate(listed)})
    backend.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer = hf.TokenizersBackend(
        tokenizer_object=tokenizers.Tokenizer.from_str(backend.to_str()), pad_token="[PAD]"
    )
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    sizes |= {"hidden_dim" if family == "distilbert" else "intermediate_size": 64}
    config = hf.AutoConfig.for_model(
        family,
        **sizes,
        vocab_size=len(tokenizer),
        max_position_embeddings=48,
        pad_token_id=1,
        initializer_range=0.2,
        num_labels=labels or 2,
    )
    torch.manual_seed(0)
    kind = hf.AutoModelForSequenceClassification if labels else hf.AutoModel
    model = (hf.AutoModelForQuestionAnswering if spans else kind).from_config(config)
    with torch.no_grad():
        for weight in model.parameters():
            weight += 0.1 * torch.randn_like(weight) * (weight.ndim == 1)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def add_modules(folder, *modules, **settings):
    """Make it a sentence-transformers checkpoint. A module is its kind and its configuration."""
    listed = [{"path": "", "type": "sentence_transformers.models.Transformer"}]
    for number, (kind, config) in enumerate(modules, 1):
        (folder / f"{number}_{kind}").mkdir()
        (folder / f"{number}_{kind}/config.json").write_text(json.dumps(config))
        listed.append({"path": f"{number}_{kind}", "type": f"sentence_transformers.models.{kind}"})
    (folder / "modules.json").write_text(json.dumps(listed))
    (folder / "config_sentence_transformers.json").write_text(json.dumps(settings))
    return folder
