"""Real checkpoints of every family, tiny and with random weights, saved as a user's would be."""

import io
import json

import sentencepiece
import torch
import transformers as hf

SENTENCES = [
    "Save the draft first.",
    "Open the door and close the window before you leave the house today.",
    "Print %s pages",
    "The battery is full, and the cable is loose.",
    "Try again",
    "Speichern Sie zuerst den Entwurf.",
    "Schließen Sie die Tür und öffnen Sie das Fenster, bevor Sie gehen.",
    "translate English to German: jeder Quark 0123456789 ?!-\"'()/ CDFHIJKLMNRUVWYZ jqvxz",
]
BART_SIZES = {
    "d_model": 32,
    "encoder_layers": 2,
    "decoder_layers": 2,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 48,
    "decoder_ffn_dim": 64,
    "max_position_embeddings": 160,
    "init_std": 0.25,
    "tie_word_embeddings": False,  # A tied random model only echoes its last token.
}
T5_SIZES = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 2, "num_heads": 3}

# How each family's own documentation has its users name English and German.
CODES = {
    "m2m100": ("en", "de"),
    "nllb": ("eng_Latn", "deu_Latn"),
    "mbart": ("en_XX", "de_DE"),
    "mbart50": ("en_XX", "de_DE"),
}
PREFIXES = {
    **dict.fromkeys(("t5", "t5-gated", "byt5"), "translate English to German: "),
    "marian-group": ">>deu<< ",
}
CONVERTIBLE = ("t5", "t5-gated", "byt5", "marian", "marian-group", "bart", *CODES)
FAMILIES = (*CONVERTIBLE, "pegasus")


def _sentencepiece(folder):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(SENTENCES),
        model_writer=model,
        vocab_size=120,
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
    )
    (folder / "pieces.spm").write_bytes(model.getvalue())
    loaded = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = [(loaded.id_to_piece(i), loaded.get_score(i)) for i in range(3, len(loaded))]
    return str(folder / "pieces.spm"), pieces


def _tokenizer(family, folder):
    spm, pieces = _sentencepiece(folder)

    def scored(*specials):
        return [(special, 0.0) for special in specials] + pieces

    def numbered(tokens):
        return {token: number for number, token in enumerate(tokens)}

    def saved(tokens):
        (folder / "ids.json").write_text(json.dumps(numbered(tokens)))
        return str(folder / "ids.json")

    fairseq = ("<s>", "<pad>", "</s>", "<unk>")
    names = [piece for piece, _ in pieces]
    match family:
        case "t5" | "t5-gated":
            return hf.T5Tokenizer(vocab=scored("<pad>", "</s>", "<unk>"), extra_ids=0)
        case "pegasus":
            vocab = scored("<pad>", "</s>", "<mask_1>", "<mask_2>", "<unk>")
            return hf.PegasusTokenizer(vocab=vocab, offset=2)
        case "byt5":
            return hf.ByT5Tokenizer(extra_ids=0)
        case "marian":
            ids = saved(["</s>", "<unk>", *names, "<pad>"])
            return hf.MarianTokenizer(spm, spm, ids, source_lang="en", target_lang="de")
        case "marian-group":
            ids = saved(["</s>", "<unk>", ">>nld<<", ">>deu<<", *names, "<pad>"])
            return hf.MarianTokenizer(spm, spm, ids, source_lang="en", target_lang="gmw")
        case "m2m100":
            return hf.M2M100Tokenizer(saved([*fairseq, *names]), spm)
        case "nllb":
            letters = sorted(set("".join(SENTENCES).replace(" ", "▁")))
            codes = ["deu_Latn", "eng_Latn", "zho_Hans", "zho_Hant", "arb_Arab"]
            vocab = numbered([*fairseq, *letters, *codes])
            return hf.NllbTokenizer(vocab=vocab, merges=[], extra_special_tokens=codes)
        case "mbart":
            return hf.MBartTokenizer(vocab=scored(*fairseq))
        case "mbart50":
            return hf.MBart50Tokenizer(vocab=scored(*fairseq))
        case "bart":
            from tokenizers.pre_tokenizers import ByteLevel

            vocab = numbered([*fairseq, *sorted(ByteLevel.alphabet()), "<mask>"])
            return hf.BartTokenizer(vocab=vocab, merges=[])


def _config(family, tokenizer):
    pad, end = tokenizer.pad_token_id, tokenizer.eos_token_id
    size = max(len(tokenizer), *(i + 1 for i in getattr(tokenizer, "id_to_lang_token", [0])))
    ids = {"vocab_size": size, "pad_token_id": pad, "eos_token_id": end}
    match family:
        case "t5" | "byt5":
            return hf.T5Config(**ids, **T5_SIZES, decoder_start_token_id=pad)
        case "t5-gated":
            variant = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
            return hf.T5Config(**ids, **T5_SIZES, **variant, decoder_start_token_id=pad)
        case "marian" | "marian-group":
            variant = {"activation_function": "swish", "scale_embedding": True}
            sizes = BART_SIZES | {"tie_word_embeddings": True, "init_std": 0.15}
            return hf.MarianConfig(
                **ids, **sizes, **variant, decoder_start_token_id=pad, forced_eos_token_id=end
            )
        case "m2m100" | "nllb":
            return hf.M2M100Config(**ids, **BART_SIZES, decoder_start_token_id=end)
        case "mbart" | "mbart50":
            return hf.MBartConfig(
                **ids, **BART_SIZES, scale_embedding=False, decoder_start_token_id=end
            )
        case "bart":
            return hf.BartConfig(**ids, **BART_SIZES)
        case "pegasus":
            return hf.PegasusConfig(**ids, **BART_SIZES, decoder_start_token_id=pad)


def build(family, folder, seed=0):
    scratch = folder / "scratch"
    scratch.mkdir(parents=True)
    tokenizer = _tokenizer(family, scratch)
    torch.manual_seed(seed)
    model = hf.AutoModelForSeq2SeqLM.from_config(_config(family, tokenizer))
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if "norm" in name or name.endswith(".bias"):  # Left at 1 and 0, they would hide faults.
                weight += 0.1 * torch.randn_like(weight)
            elif "t5" in family and ("shared" in name or "lm_head" in name):
                weight *= 0.3
            elif "t5" in family:
                weight *= 1.5
            elif "marian" in family and "encoder_attn" in name:  # to outweigh its echo
                weight *= 3
        if hasattr(model, "final_logits_bias"):
            model.final_logits_bias.normal_(std=0.5)
            model.final_logits_bias[0, tokenizer.eos_token_id] = 1.0  # so that some outputs end
    if family.startswith("marian"):
        model.generation_config.bad_words_ids = [[tokenizer.pad_token_id]]
        model.generation_config.renormalize_logits = True
    if family == "bart":
        model.generation_config.update(
            num_beams=4,
            forced_bos_token_id=0,
            no_repeat_ngram_size=3,
            min_length=6,
            length_penalty=2.0,
            early_stopping=True,
        )
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def generate(family, folder, texts, beam, length):
    """What transformers writes after the tokens that start the decoder."""
    tokenizer = hf.AutoTokenizer.from_pretrained(folder)
    model = hf.AutoModelForSeq2SeqLM.from_pretrained(folder)
    options, forced = {}, int(family == "bart")
    if family in CODES:
        tokenizer.src_lang, target = CODES[family]
        if family == "mbart":
            options["decoder_start_token_id"] = tokenizer.convert_tokens_to_ids(target)
        else:
            find = tokenizer.get_lang_id if family == "m2m100" else tokenizer.convert_tokens_to_ids
            options["forced_bos_token_id"], forced = find(target), 1
    outputs = []
    for each in texts:
        inputs = tokenizer(PREFIXES.get(family, "") + each, return_tensors="pt")
        written = model.generate(
            **inputs, num_beams=beam, max_new_tokens=length + forced, **options
        )
        outputs.append(written[0, 1 + forced :].tolist())
    return outputs
