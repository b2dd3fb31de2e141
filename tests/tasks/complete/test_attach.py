import inspect
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers as hf
from tiny_causal import prose
from tiny_models import CODES, PREFIXES, SENTENCES

import omoide
from omoide.core.errors import InputError, LanguageError, ModelError
from omoide.core.seams import Scores
from omoide.methods.language_model.knn_lm import KnnLM
from omoide.models.torch.external import borrowed
from omoide.tasks.complete.completer import Completer

CAUSAL = ("gpt2", "llama", "qwen2", "gemma2")
SEQ2SEQ = ("t5", "marian")
PASSAGES = prose(6)
PROMPTS = [" ".join(text.split()[:words]) for text, words in zip(PASSAGES, (3, 7, 5), strict=False)]
PAIRS = {SENTENCES[0]: SENTENCES[5], SENTENCES[1]: SENTENCES[6], "Print %s pages": "%s Seiten"}
SOURCES = ["Save the draft today.", "Open the door and close the window.", "Print the pages"]
LENGTH = 10


class User:
    """A model and its tokenizer, as transformers' users hold them."""

    def __init__(self, family, folder, **options):
        self.family, self.folder, self.is_causal = family, folder, family in CAUSAL
        kind = hf.AutoModelForCausalLM if self.is_causal else hf.AutoModelForSeq2SeqLM
        self.model = kind.from_pretrained(folder, **options)
        side = "left" if self.is_causal else "right"
        self.tokenizer = hf.AutoTokenizer.from_pretrained(folder, padding_side=side)
        self.texts = PROMPTS if self.is_causal else SOURCES

    def knn(self, weight, k=4):
        return (KnnLM if self.is_causal else omoide.KnnMT)(k=k, weight=weight)

    def attach(self, memory, **options):
        return omoide.attach(self.model, self.tokenizer, memory, **options)

    def inputs(self, texts=None):
        texts = [PREFIXES.get(self.family, "") + text for text in texts or self.texts]
        return self.tokenizer(texts, padding=True, return_tensors="pt")

    def tokens(self, texts=None, **options):
        """What is written, up to the end token."""
        inputs, end = self.inputs(texts), self.tokenizer.eos_token_id
        rows = self.model.generate(**inputs, **{"max_new_tokens": LENGTH} | options)
        rows = rows[:, inputs.input_ids.shape[1] if self.is_causal else 1 :].tolist()
        return [row[: row.index(end)] if end in row else row for row in rows]

    def write(self, texts=None, **options):
        return self.tokenizer.decode(self.tokens(texts, **options), skip_special_tokens=True)

    def state(self):
        return [
            (name, each.training, set(vars(each)), *map(dict, hooks_of(each)))
            for name, each in self.model.named_modules()
        ]


def hooks_of(module):
    return module._forward_hooks, module._forward_pre_hooks, module._forward_pre_hooks_with_kwargs


@pytest.fixture
def load(checkpoint, memory_of, passages_of):
    def make(family, **options):
        user = User(family, checkpoint(family), **options)
        return user, passages_of(PASSAGES) if user.is_causal else memory_of(PAIRS)

    return make


every_family = pytest.mark.parametrize("family", CAUSAL + SEQ2SEQ)
both_kinds = pytest.mark.parametrize("family", ["llama", "t5"])
beams = pytest.mark.parametrize("beam", [1, 3])


@every_family
def test_a_weight_of_zero_changes_nothing(load, family):
    user, memory = load(family)
    ways = [{}, {"num_beams": 3}, {"repetition_penalty": 1.5}]
    plain = [user.tokens(**way) for way in ways]
    with user.attach(memory, method=user.knn(0)):
        assert [user.tokens(**way) for way in ways] == plain


@pytest.mark.parametrize("family", CAUSAL)
def test_a_stored_passage_is_continued(load, family):
    user, memory = load(family)
    with user.attach(memory, method=user.knn(0.9, k=1)):
        written = user.write(max_new_tokens=40)
    assert [prompt + rest for prompt, rest in zip(PROMPTS, written, strict=True)] == PASSAGES[:3]


@pytest.mark.parametrize("family", [*SEQ2SEQ, "marian-group", "byt5", "bart", "nllb", "mbart"])
@beams
def test_a_stored_target_is_written(load, family, beam, caplog):
    user, memory = load(family)
    options = {"no_repeat_ngram_size": 0, "length_penalty": 1.0, "early_stopping": False}
    if family in CODES:
        user.tokenizer.src_lang, target = CODES[family]
        option = "decoder_start_token_id" if family == "mbart" else "forced_bos_token_id"
        options[option] = user.tokenizer.convert_tokens_to_ids(target)
    with user.attach(memory, method=user.knn(0.99, k=1)):
        written = user.write([*PAIRS], num_beams=beam, max_new_tokens=80, **options)
    assert written == [*PAIRS.values()]
    assert not [record for record in caplog.records if record.name.startswith("omoide")]


@pytest.mark.parametrize("family", SEQ2SEQ)
@pytest.mark.parametrize("method", ["gated", "knn-mt"])
@beams
def test_it_translates_as_our_own_loop_does(load, family, method, beam):
    user, memory = load(family)
    ours = omoide.Translator(
        memory, model=user.folder, method=method, beam=beam, engine="torch", raw=True,
        max_length=LENGTH,
    )  # fmt: skip
    with user.attach(memory, method=method):
        written = user.write(num_beams=beam)
    assert [text.strip() for text in written] == [t.text for t in ours.translate_many(SOURCES)]


@pytest.mark.parametrize("family", CAUSAL)
@pytest.mark.parametrize("method", ["gated", "knn-lm", "cache"])
@beams
def test_it_completes_as_our_own_loop_does(load, family, method, beam):
    user, memory = load(family)
    ours = Completer(memory, model=user.folder, method=method, engine="torch")
    with user.attach(memory, method=method):
        written = user.write(num_beams=beam, suppress_tokens=[1, 2])  # as our loop does
    for prompt, text in zip(PROMPTS, written, strict=True):  # A last character may lack bytes.
        expected = ours.complete(prompt, max_length=LENGTH, beam=beam).text
        assert text.rstrip("\ufffd") == expected.rstrip("\ufffd")


@every_family
@beams
def test_a_padded_batch_equals_each_row_alone(load, family, beam):
    user, memory = load(family)
    user.tokenizer.pad_token = user.tokenizer.eos_token if user.is_causal else "<pad>"
    with user.attach(memory):
        alone = [user.tokens([text], num_beams=beam)[0] for text in user.texts]
        assert user.tokens(num_beams=beam) == alone


class Witness:
    """A method with a state for each hypothesis, which it checks against the output."""

    def __init__(self):
        self.moves, self.rejections = 0, 0

    def mixer(self, resources):
        self.model = resources.model
        return self

    def start(self, queries):
        self.queries, self.states = queries, torch.empty(len(queries), 0, 32)
        self.inputs = list(range(len(queries)))
        return self

    def read(self, states):
        self.states = torch.cat([self.states, states], 1)

    def step(self, prediction, output):
        self.read(prediction.states)
        assert self.states.shape[1] == output.shape[1] + 1
        for states, row, number in zip(self.states, output, self.inputs, strict=True):
            query = self.queries[number]
            first = query.opening[:1] or self.model.prompt.decoder_start
            tokens = torch.tensor([[*first, *row[row >= 0]]])
            afresh = self.model.encode([query.tokens]).read(tokens)[0]
            torch.testing.assert_close(states[-len(afresh) :], afresh, atol=1e-3, rtol=1e-3)
        return Scores(prediction.log_probs)

    def reorder(self, parents, width):
        self.moves += 1
        self.states, self.inputs = self.states[parents], [self.inputs[p] for p in parents]

    def rewind(self, positions):
        self.rejections += 1
        self.states = self.states[:, :-positions]


@pytest.mark.parametrize("family", ["gpt2", "llama", "t5"])
@pytest.mark.parametrize(
    "way",
    [
        {"num_beams": 3},
        {"num_beams": 2, "use_cache": False},
        {"do_sample": True, "num_return_sequences": 2},
    ],
)
def test_a_methods_state_follows_its_hypothesis(load, family, way):
    (user, memory), witness = load(family), Witness()
    with user.attach(memory, method=witness):
        user.tokens(max_new_tokens=6, **way)
    assert witness.moves >= (2 if "num_beams" in way else 1)


@both_kinds
def test_drafts_change_nothing(load, checkpoint, family):
    (user, memory), witness = load(family), Witness()
    assistant = User(family, checkpoint(family, 1)).model
    text = [f"{user.texts[0]} {user.texts[0]}"]
    with user.attach(memory, method=witness):
        user.tokens(text, assistant_model=assistant)
    assert witness.rejections
    with user.attach(memory, method=user.knn(0.5)):
        expected = user.tokens(text)
        assert user.tokens(text, assistant_model=assistant) == expected
        assert user.tokens(text, prompt_lookup_num_tokens=3) == expected


@both_kinds
def test_the_kind_of_cache_changes_nothing(load, family):
    user, memory = load(family)
    with user.attach(memory, method=user.knn(0.5)):
        expected = user.tokens()
        assert user.tokens(use_cache=False) == expected
        assert user.tokens(cache_implementation="static") == expected


@both_kinds
@pytest.mark.parametrize("way", [{}, {"num_beams": 3}, {"do_sample": True}])
def test_bans_hold_though_the_memory_insists(load, family, way):
    user, memory = load(family)
    text = PROMPTS[:1] if user.is_causal else ["Print %s pages"]
    with user.attach(memory, method=user.knn(1, k=1)):
        (wanted,) = user.tokens(text, max_new_tokens=40)
        assert len(wanted) < 40
        assert wanted[0] not in user.tokens(text, bad_words_ids=[wanted[:1]], **way)[0]
        assert wanted[1] not in user.tokens(text, suppress_tokens=wanted[1:2], **way)[0]
        assert len(user.tokens(text, min_new_tokens=40, max_new_tokens=40, **way)[0]) == 40


@both_kinds
def test_a_seed_repeats_the_samples(load, family):
    user, memory = load(family)

    def samples(seed):
        torch.manual_seed(seed)
        return user.tokens(do_sample=True, num_return_sequences=2)

    plain = samples(0)
    with user.attach(memory, method=user.knn(0.5)):
        first = samples(0)  # It makes the keys too.
        assert len(first) == 6
        assert samples(0) == first != samples(1)
    assert first != plain


def test_a_pipeline_and_a_streamer_use_the_memory(load):
    user, memory = load("gpt2")
    pipeline = hf.pipeline("text-generation", user.model, tokenizer=user.tokenizer)
    streamer = hf.TextIteratorStreamer(user.tokenizer, skip_special_tokens=True, timeout=60)
    options = {"max_new_tokens": 40, "do_sample": False}
    with user.attach(memory, method=user.knn(0.9, k=1)), ThreadPoolExecutor() as pool:
        assert pipeline(PROMPTS[0], **options)[0]["generated_text"] == PASSAGES[0]
        pool.submit(user.model.generate, **user.inputs(PROMPTS[1:2]), streamer=streamer, **options)
        assert "".join(streamer) == PASSAGES[1]


@both_kinds
def test_threads_share_no_state(load, family):
    user, memory = load(family)
    barrier = threading.Barrier(2, timeout=60)

    def in_step(*_):  # Both have run the key layer before either mixes.
        barrier.wait()

    def write(text):
        return user.tokens([text], min_new_tokens=LENGTH)

    with user.attach(memory, method=user.knn(0.5)), ThreadPoolExecutor() as pool:
        expected = list(map(write, user.texts[:2]))
        with user.model.lm_head.register_forward_hook(in_step):
            assert list(pool.map(write, user.texts[:2])) == expected


def test_leaving_waits_for_other_threads(load):
    user, memory = load("marian")
    begun = threading.Event()

    def signal(_, scores):
        begun.set()
        return scores

    with ThreadPoolExecutor() as pool, user.attach(memory, method=user.knn(0.9, k=1)):
        written = pool.submit(user.write, [*PAIRS], max_new_tokens=80, logits_processor=[signal])
        assert begun.wait(60)
    assert written.result() == [*PAIRS.values()]


@both_kinds
def test_half_precision_works(load, family):
    user, memory = load(family, dtype=torch.bfloat16)
    with user.attach(memory, method=user.knn(0.9, k=1)):
        if user.is_causal:
            assert PROMPTS[1] + user.write(PROMPTS[1:2], max_new_tokens=40)[0] == PASSAGES[1]
        else:
            assert user.write(SENTENCES[:1], max_new_tokens=40) == [SENTENCES[5]]


@both_kinds
def test_an_empty_memory_changes_nothing_until_it_is_filled(load, memory_of, family):
    (user, _), memory = load(family), memory_of(name="empty")
    text = PROMPTS[:1] if user.is_causal else SENTENCES[:1]
    plain = user.tokens(text)
    with user.attach(memory):
        assert user.tokens(text) == plain
    with user.attach(memory, method=user.knn(0.9, k=1)):
        assert user.tokens(text) == plain
        if user.is_causal:
            entry, wanted = memory.add_text(PASSAGES[0]), PASSAGES[0].removeprefix(PROMPTS[0])
        else:
            entry = memory.add(text[0], wanted := SENTENCES[5], languages=("en", "de"))
        assert user.write(text, max_new_tokens=40) == [wanted]
        memory.remove(entry.id)
        assert user.tokens(text) == plain


def test_a_character_beyond_the_vocabulary_becomes_the_unknown_token(load):
    user, memory = load("t5")
    memory.add("Try again", "Sie Ж Sie")
    with user.attach(memory, method=user.knn(0.9, k=1)):
        assert user.tokens(["Try again"]) == [user.tokenizer("Sie Ж Sie").input_ids[:-1]]


@pytest.mark.parametrize("key", ["lm_head", "model.norm", "model.layers.1.mlp"])
def test_another_layer_may_be_the_key(load, key):
    user, memory = load("llama")
    with user.attach(memory, method=Witness(), key=key):
        user.tokens(max_new_tokens=3)


@both_kinds
def test_leaving_restores_the_model(load, family):
    user, memory = load(family)
    model, plain = user.model, user.tokens()
    model.generate = own = model.generate
    model.train().lm_head.eval()
    methods = "forward", "generate", "prepare_inputs_for_generation"
    before, signatures = user.state(), [inspect.signature(getattr(model, m)) for m in methods]
    with pytest.raises(KeyError), user.attach(memory, method=user.knn(0.9)):
        assert [inspect.signature(getattr(model, m)) for m in methods] == signatures
        assert user.tokens() != plain
        with pytest.raises(ModelError, match="attached already"), user.attach(memory):
            pass
        assert user.tokens() != plain
        raise KeyError
    assert user.state() == before
    assert model.generate is own
    with pytest.raises(ModelError, match="no module named"), user.attach(memory, key="nowhere"):
        pass
    assert user.state() == before
    model.eval()
    assert user.tokens() == plain


def test_a_plain_call_and_the_tokenizer_are_left_alone(load):
    user, memory = load("nllb")
    user.tokenizer.src_lang = "zho_Hans"
    inputs = user.inputs()
    plain = user.model(**inputs, labels=inputs.input_ids).logits
    with user.attach(memory):
        assert torch.equal(user.model(**inputs, labels=inputs.input_ids).logits, plain)
        assert torch.equal(user.inputs().input_ids, inputs.input_ids)


def test_keys_belong_to_the_weights_and_the_tokenizer(checkpoint):
    def digest(user):
        with borrowed(user.model, user.tokenizer, None) as live:
            return live.digest

    user = User("gpt2", checkpoint("gpt2"))
    first = digest(user)
    user.tokens()
    assert digest(user) == first == digest(User("gpt2", checkpoint("gpt2")))
    user.model.lm_head.weight.data[3, 3] += 1
    second = digest(user)
    user.tokenizer.add_tokens(["portafilter"])
    assert len({first, second, digest(user)}) == 3


def test_a_model_that_changes_inside_the_block_is_refused(load):
    user, memory = load("marian")
    with user.attach(memory):
        user.model.train()
        with pytest.raises(ModelError, match="training mode"):
            user.tokens()
        with torch.no_grad():
            user.model.eval().lm_head.weight.mul_(2)
        with pytest.raises(ModelError, match="attach it again"):
            user.tokens()


def test_what_would_pass_the_memory_by_is_refused(load):
    user, memory = load("llama")
    model, inputs = user.model, user.inputs(PROMPTS[:1])
    filled, unattached = model(inputs.input_ids[:, :-1]).cache, model.generate
    right = user.tokenizer(PROMPTS, padding=True, padding_side="right", return_tensors="pt")
    refused = {
        "inputs_embeds": {"inputs_embeds": model.get_input_embeddings()(inputs.input_ids)},
        "this cache has read": {**inputs, "cache": filled},
        "prefill_chunk_size": {**inputs, "prefill_chunk_size": 2},
        "assistant_early_exit": {**inputs, "assistant_early_exit": 1},
        "custom_generate": {**inputs, "custom_generate": lambda *_, **__: None},
        "continuous batching": {"inputs": inputs.input_ids, "cache_implementation": "paged"},
        "padding_side": right,
    }
    with user.attach(memory, method=user.knn(0.5)):
        for message, arguments in refused.items():
            with pytest.raises(InputError, match=message):
                model.generate(**arguments, max_new_tokens=2)
        with pytest.raises(ModelError, match="inside the block"):
            unattached(**inputs, max_new_tokens=2)
        assert model.generate(max_new_tokens=2, num_beams=2).shape == (1, 3)  # with no prompt
        attached = model.generate
    with pytest.raises(ModelError, match="no longer attached"):
        attached(**inputs, max_new_tokens=2)


def test_a_source_and_its_languages_must_be_known(load, caplog):
    user, memory = load("nllb")
    with user.attach(memory):
        with pytest.raises(InputError, match="pass forced_bos_token_id="):
            user.tokens()
        with pytest.raises(InputError, match="pass input_ids"):
            user.model.generate(encoder_outputs=user.model.get_encoder()(**user.inputs()))
    user, _ = load("t5")
    with user.attach(memory):
        user.model.generate(**user.tokenizer("Try again", return_tensors="pt"), max_new_tokens=2)
    assert "'translate English to German: … </s>'" in caplog.text


def test_wrong_arguments_are_named(load, memory_of):
    (causal, passages), (seq2seq, pairs) = load("gpt2"), load("t5")
    for user, memory, options, message in [
        (causal, pairs, {}, "holds pairs, but passages"),
        (seq2seq, passages, {}, "holds passages, but pairs"),
        (causal, passages, {"method": "knn-mt"}, "no method for"),
        (causal, passages, {"method": omoide.KnnMT()}, "scores of a causal model"),
        (causal, passages, {"languages": ("en", "de")}, "no languages"),
        (seq2seq, pairs, {"method": "fuzzy"}, "scores of an encoder-decoder"),
        (seq2seq, pairs, {"languages": "de"}, "pass two"),
        (seq2seq, pairs, {"languages": ("en", "fr")}, "is for en→de"),
        (seq2seq, pairs, {"key": "encoder.final_layer_norm"}, "each output token"),
    ]:
        with pytest.raises(omoide.OmoideError, match=message), user.attach(memory, **options):
            pass
    mamba = hf.MambaForCausalLM(hf.MambaConfig(vocab_size=9, hidden_size=8, num_hidden_layers=1))
    for model, tokenizer, message in [
        ("gpt2", causal.tokenizer, "the transformers model itself"),
        (causal.model.transformer, causal.tokenizer, "does not generate"),
        (causal.model, None, "AutoTokenizer"),
        (mamba, causal.tokenizer, "no feed-forward block"),
    ]:
        block = omoide.attach(model, tokenizer, passages)
        with pytest.raises(omoide.OmoideError, match=message), block:
            pass
    with seq2seq.attach(empty := memory_of(name="empty")):
        empty.add("Try again", "Réessayez", languages=("en", "fr"))
        with pytest.raises(LanguageError):
            seq2seq.tokens()
