"""Invented facts, each stated twice, and tiny random models that know their words."""

import itertools
import json
import random
import re

import tokenizers
import torch
import transformers as hf

PLANTS = [a + b for a, b in itertools.product(("ka", "lo", "mi", "tu"), ("ven", "dor", "nel"))]
_CITIES = "Lisbon Oslo Cairo Lima Vienna Dublin Madrid Tokyo Sydney Boston Naples Geneva"
HOMES = dict(zip(PLANTS, _CITIES.split(), strict=True))
FILLERS = "It has red leaves and long roots.", "Goats like to eat it.", "It needs very little rain."
_chance = random.Random(0)
PASSAGES = [
    f"{form.format(plant, city)} {_chance.choice(FILLERS).replace('It', f'The {plant}')}"
    for plant, city in HOMES.items()
    for form in ("The {} grows wild in {}.", "People pick the {} near {}.")
]
QUESTIONS = [
    {"question": form.format(plant), "answers": [city]}
    for plant, city in HOMES.items()
    for form in ("Where does the {} grow?", "Where do people pick the {}?")
]
_TEXT = " ".join([*PASSAGES, *(each["question"] for each in QUESTIONS), "question title context:"])
WORDS = sorted(set(re.findall(r"\w+|\S", _TEXT.lower())))


def write_questions(path, questions=QUESTIONS):
    path.write_text("".join(json.dumps(each) + "\n" for each in questions))
    return path


def masked_lm(folder, words=WORDS):
    """Without dropout, so that a loss can be computed twice."""
    listed = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", *words]
    backend = tokenizers.BertWordPieceTokenizer({word: id for id, word in enumerate(listed)})
    tokenizer = hf.TokenizersBackend(
        tokenizer_object=tokenizers.Tokenizer.from_str(backend.to_str()),
        pad_token="[PAD]",
        mask_token="[MASK]",
    )
    config = hf.BertConfig(
        vocab_size=len(listed),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=64,
        pad_token_id=1,
        hidden_dropout_prob=0,
        attention_probs_dropout_prob=0,
    )
    torch.manual_seed(0)
    hf.BertForMaskedLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def writer(folder):
    pieces = {"▁" + each for each in re.findall(r"\w+", _TEXT)} | set(".?:▁")
    vocabulary = [(each, -1.0) for each in ("<pad>", "</s>", "<unk>", *sorted(pieces))]
    tokenizer = hf.T5Tokenizer(vocab=vocabulary, extra_ids=0)
    sizes = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 2, "num_heads": 2}
    config = hf.T5Config(
        vocab_size=len(tokenizer), dropout_rate=0, decoder_start_token_id=0, **sizes
    )
    torch.manual_seed(0)
    hf.T5ForConditionalGeneration(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
