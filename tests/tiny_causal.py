"""Causal checkpoints of several families, tiny and with random weights."""

import random

import tokenizers
import torch
import transformers as hf
from tiny_models import SENTENCES

CONVERTIBLE = ("gpt2", "llama", "qwen2")
FAMILIES = (*CONVERTIBLE, "qwen3", "gemma2")
CONTEXT = {"gpt2": 64}  # positions; the others have 512
CHAT = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)


def prose(count, words=12, seed=0):
    """Distinct passages of random words."""
    vocabulary = sorted({word.strip(".,") for each in SENTENCES[:7] for word in each.split()})
    chance = random.Random(seed)
    return [" ".join(chance.choices(vocabulary, k=words)) + "." for _ in range(count)]


def _tokenizer(family):
    """Byte-level, like GPT-2's. Llama's and Gemma's put a start token before each text."""
    backend = tokenizers.ByteLevelBPETokenizer()
    specials = ["<|end|>", "<|start|>", "<pad>"]
    backend.train_from_iterator(SENTENCES, 420, 1, show_progress=False, special_tokens=specials)
    if family in ("llama", "gemma2"):
        backend.post_processor = tokenizers.processors.TemplateProcessing(
            single="<|start|> $A", special_tokens=[("<|start|>", 1)]
        )
    return hf.TokenizersBackend(
        tokenizer_object=tokenizers.Tokenizer.from_str(backend.to_str()),
        eos_token="<|end|>",
        bos_token="<|start|>",
        pad_token="<pad>",
        chat_template=None if family == "gpt2" else CHAT,
    )


def _config(family, size):
    shared = {
        "vocab_size": size + 5,  # Output layers are often wider than their tokenizers.
        "eos_token_id": 0,
        "bos_token_id": 1,
        "pad_token_id": 2,
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "max_position_embeddings": CONTEXT.get(family, 512),
        "initializer_range": 0.2,
        "tie_word_embeddings": False,  # A tied random model only echoes its last token.
    }
    grouped = shared | {"num_key_value_heads": 2, "intermediate_size": 64, "head_dim": 16}
    match family:
        case "gpt2":
            return hf.GPT2Config(**shared)
        case "llama":
            return hf.LlamaConfig(**grouped)
        case "qwen2":
            return hf.Qwen2Config(**grouped)
        case "qwen3":
            return hf.Qwen3Config(**grouped)
        case "gemma2":
            return hf.Gemma2Config(**grouped, sliding_window=8, final_logit_softcapping=3.0)


def build(family, folder, seed=0):
    tokenizer = _tokenizer(family)
    torch.manual_seed(seed)
    model = hf.AutoModelForCausalLM.from_config(_config(family, len(tokenizer)))
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if weight.ndim == 1 or "norm" in name:  # Left at 1 and 0, they would hide faults.
                weight += 0.1 * torch.randn_like(weight)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
