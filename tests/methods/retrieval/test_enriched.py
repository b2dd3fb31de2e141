import math
from collections import Counter

import numpy as np
import pytest
import tiny_encoders
import tiny_masked
import torch
from tiny_causal import prose

from omoide.core.errors import InputError
from omoide.methods.registry import with_options
from omoide.methods.retrieval.dense import Dense
from omoide.methods.retrieval.resources import Setup
from omoide.methods.retrieval.vocabulary_projection import inversion
from omoide.methods.retrieval.vocabulary_projection.enriched import Enriched
from omoide.methods.retrieval.vocabulary_projection.token_vectors import optimised
from omoide.models.encoders.arrays import normalised, whitened
from omoide.models.encoders.heads import input_embeddings, load_head
from omoide.models.encoders.sentences import SentenceEncoder
from omoide.search import vectors

PASSAGES = prose(40)
QUERY = PASSAGES[3][:30]


@pytest.fixture(scope="module")
def setup(tmp_path_factory):
    return Setup(str(tiny_encoders.build("bert", tmp_path_factory.mktemp("encoder"))), "torch")


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return tiny_masked.build("bert", tmp_path_factory.mktemp("base"))


def scores(options, memory, setup):
    return dict(options.ranker(memory, setup).rank([QUERY], 99)[0])


@pytest.mark.parametrize(
    "setting",
    ["weight=2", "idf=false", "whiten=false", "normalise=false", "static=true",
     "passages_only=true", "head={base}"],
)  # fmt: skip
def test_scores_follow_the_formulas(setting, setup, base, passages_of):
    options = with_options("enriched", "search", [setting.format(base=base)])
    texts = [*PASSAGES[:6], " ".join(PASSAGES[6:12])]  # The last is longer than the encoder reads.
    found = scores(options, passages_of(texts), setup)

    encoder = options.encoder(setup)
    df = Counter(token for text in texts for token in set(encoder.vocabulary.tokens(text)))
    known = np.array(sorted(df))
    if options.head:
        table = optimised(load_head(encoder, base), known, setup)
    elif options.static:
        table = input_embeddings(encoder.checkpoint)[known]
    else:
        table = encoder.tokens_alone(known.tolist())
    s = dict(zip(known, whitened(table) if options.whiten else table, strict=True))
    idf = {t: math.log(1 + (7 - n + 0.5) / (n + 0.5)) if options.idf else 1 for t, n in df.items()}

    def enriched(text):
        tokens = encoder.vocabulary.tokens(text)
        lex = sum(idf[t] * s[t] for t in tokens if t in s) / len(tokens)
        lex = normalised(lex) if options.normalise else lex
        return normalised(encoder.passages([text])[0] + (options.weight or 0.5) * lex)

    query = encoder.queries([QUERY])[0] if options.passages_only else enriched(QUERY)
    expected = {id: query @ enriched(text) for id, text in enumerate(texts, 1)}
    assert found == pytest.approx(expected, abs=2e-3)


def test_a_vector_moves_by_the_weight_unless_lex_is_zero():
    e, lex = np.random.default_rng(0).normal(size=(2, 3, 8))
    lex[2] = 0
    for options, is_cosine, moved in (Enriched(weight=3), True, 3), (Enriched(), False, 5):
        distances = np.linalg.norm(options.enrich(e, lex, is_cosine) - e, axis=1)
        assert distances == pytest.approx([moved, moved, 0])


def test_no_weight_is_dense_and_no_weight_encodes_again(setup, passages_of, monkeypatch):
    memory = passages_of(PASSAGES[:9])
    dense = scores(Dense(), memory, setup)
    monkeypatch.delattr(SentenceEncoder, "passages")
    assert scores(Enriched(weight=0), memory, setup) == pytest.approx(dense, abs=1e-3)
    assert scores(Enriched(), memory, setup) != pytest.approx(dense, abs=1e-2)


@pytest.mark.parametrize("largest_exact", [100, 5])
def test_changes_are_seen_and_agree_with_a_fresh_build(
    largest_exact, setup, passages_of, monkeypatch
):
    monkeypatch.setattr(vectors, "LARGEST_EXACT", largest_exact)
    memory = passages_of(PASSAGES[:39])
    ranker = Enriched().ranker(memory, setup)
    assert [ranker.prepare(), ranker.prepare()] == [39, 0]
    memory.add_text(PASSAGES[39])
    memory.remove(1)
    fresh = scores(Enriched(), passages_of(PASSAGES[1:], "fresh"), setup)
    found = {id - 1: score for id, score in ranker.rank([QUERY], 99)[0]}
    assert found == pytest.approx(fresh, abs=1e-3)
    indexes = list(memory.path.glob("derived/*/enriched-*.npy"))
    assert len(indexes) == (largest_exact == 5)


@pytest.mark.parametrize("texts", [[], ["ЖЖЖ"], ["the"], PASSAGES[:2], [PASSAGES[0], "ЖЖЖ"]])
def test_tiny_memories_and_unknown_words(texts, setup, passages_of):
    ranker = Enriched().ranker(passages_of(texts), setup)
    known, unknown, blank = ranker.rank([QUERY, "ЩЩЩ", " "], 5)
    assert (len(known), len(unknown), blank) == (len(texts), len(texts), [])
    assert all(abs(score) < 1.01 for _, score in known + unknown)


def test_optimised_vectors_are_read_as_their_tokens_in_any_order(tmp_path, setup, monkeypatch):
    monkeypatch.setattr(inversion, "COMPETITORS", 5)
    encoder = SentenceEncoder(tiny_masked.build("bert", tmp_path, seed=2), "torch", None)
    head = load_head(encoder, None)
    tokens = np.arange(4, len(head.weights.bias))
    optimised(head, tokens[::-3], setup)
    found = optimised(head, tokens, setup)
    backwards, converged = inversion.Inverter(head.weights, None).invert(tokens[::-1].copy())
    assert backwards[::-1] == pytest.approx(found, abs=0.02)
    chances = torch.tensor(head.logits(found)).softmax(1)[:, 4:].diagonal().numpy()
    assert np.array_equal(chances >= math.exp(-0.1), converged[::-1])
    assert converged.mean() > 0.95  # A random head cannot be sure of every token.
    monkeypatch.delattr(inversion, "Inverter")
    assert np.array_equal(optimised(head, tokens, setup), found)


def test_steps_are_capped_and_failures_reported(tmp_path, setup, monkeypatch, caplog):
    monkeypatch.setattr(inversion, "ROUNDS", 0)
    encoder = SentenceEncoder(tiny_masked.build("bert", tmp_path, seed=5), "torch", None)
    optimised(load_head(encoder, None), np.array([5, 6]), setup)
    assert "2 of 2 tokens did not converge" in caplog.text


@pytest.mark.parametrize("settings", ["weight=-1", "weight=nan", "static=true head=x", "pooling=x"])
def test_bad_options(settings):
    with pytest.raises(InputError):
        with_options("enriched", "search", settings.split())
