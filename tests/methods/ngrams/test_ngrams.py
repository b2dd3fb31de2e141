import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omoide import OmoideError
from omoide.methods.ngrams.arpa import WordModel, read_arpa, write_arpa
from omoide.methods.ngrams.kneser_ney import FALLBACK_DISCOUNTS, _discounts, estimate
from omoide.tasks.complete.ngrams import score

WORDS = ["<unk>", "</s>", "a", "b\u00a0ö", "\\c", "<s>"]
END, START = 1, 5
BEGINNINGS = st.lists(st.sampled_from([0, 2, 3, 4]), max_size=5)
CORPORA = st.lists(st.lists(st.integers(2, 4), max_size=6).map(lambda s: [*s, END]), min_size=1)
OPTIONS = st.sampled_from([(1, [0]), (2, [0]), (3, [0]), (4, [0]), (3, [0, 1]), (4, [0, 0, 1, 2])])
EXAMPLE = """\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-1 <unk>
-99 <s> -0.5
-0.3 a -0.25
-0.6 </s>

\\2-grams:
-0.1 <s> a
-0.2 a </s>

\\end\\
"""


def following(model, beginning):
    history = [model.vocabulary] * len(model.levels) + beginning
    return model.next_log_probs(np.array([history]))[0]


def slow_probability(corpus, order, prune, history, token):
    raw = Counter(
        tuple([START, *sentence][place : place + n])
        for sentence in corpus
        for n in range(1, order + 1)
        for place in range(len(sentence) + 2 - n)
    )

    def adjusted(gram):
        if len(gram) == order or gram[0] == START:
            return raw[gram]
        return sum(raw[before, *gram] > 0 for before in range(START + 1))

    def probability(context):
        lower = probability(context[1:]) if context else 1 / START
        counts = [adjusted((*context, each)) for each in range(START)]
        threshold = prune[min(len(context), len(prune) - 1)]
        freed = [
            (0, *FALLBACK_DISCOUNTS)[min(count, 3)] if raw[*context, each] > threshold else count
            for each, count in enumerate(counts)
        ]
        if not sum(counts):
            return lower
        return (counts[token] - freed[token] + sum(freed) * lower) / sum(counts)

    return probability((START, *history)[max(len(history) + 2 - order, 0) :])


def test_the_worked_example():
    model = estimate([[2, 3, 1], [2, 3, 1], [3, 2, 1]], 4, 2, discounts=FALLBACK_DISCOUNTS)
    assert 10 ** model.levels[0].log_probs[:4] * 24 == pytest.approx([3, 7, 7, 7])
    assert 10 ** following(model, [2]) * 48 == pytest.approx([3, 15, 7, 23])


@given(CORPORA, OPTIONS, BEGINNINGS)
def test_each_context_has_the_distribution_of_the_formulas(corpus, options, history):
    model = estimate(corpus, START, *options, FALLBACK_DISCOUNTS)
    dense = following(model, history)
    slow = [slow_probability(corpus, *options, history, token) for token in range(START)]
    assert 10**dense == pytest.approx(slow, rel=1e-5)
    assert sum(10**dense) == pytest.approx(1)
    scalar = model.log_probs([*history, token] for token in range(START)).reshape(START, -1)
    assert scalar[:, -1] == pytest.approx(dense)


def test_discounts_come_from_counts_of_counts_or_fall_back(caplog):
    adjusted = np.repeat([0, 1, 2, 3, 4, 9], [2, 100, 50, 20, 10, 7])
    assert (_discounts(adjusted), caplog.text) == (pytest.approx((0.5, 1.4, 2.0)), "")
    assert _discounts(np.array([1, 1, 2])) is None
    own, forced = (estimate([[2, 3, 1]], 4, 2, discounts=d) for d in (None, FALLBACK_DISCOUNTS))
    assert (own.log_probs([[3, 2, 1]]) == forced.log_probs([[3, 2, 1]])).all()
    assert caplog.text.count("discounts of 1-grams, 2-grams;") == 1


@given(CORPORA, OPTIONS, BEGINNINGS)
def test_a_file_keeps_the_probabilities(tmp_path_factory, corpus, options, history):
    path, model = tmp_path_factory.mktemp("arpa") / "a.arpa.gz", estimate(corpus, START, *options)
    write_arpa(path, WordModel(model, WORDS))
    read = read_arpa(path)
    assert read.words == WORDS
    assert following(read.model, history) == pytest.approx(following(model, history), abs=1e-5)


def test_kenlm_gives_our_scores_on_our_file(tmp_path):
    kenlm = pytest.importorskip("kenlm", reason="KenLM is a peer, installed apart")
    rng = np.random.default_rng(0)
    corpus = [[*rng.integers(2, 5, length), END] for length in rng.integers(1, 9, 40)]
    saved = WordModel(estimate(corpus, START, 4, [0, 0, 1]), WORDS)
    write_arpa(tmp_path / "a.arpa", saved)
    texts = [" ".join(rng.choice([*WORDS[2:5], "new"], length)) for length in range(20)]
    theirs = map(kenlm.Model(str(tmp_path / "a.arpa")).score, texts)
    ours = [each.log10_probability for each in score(saved, texts, "")]
    assert ours == pytest.approx(list(theirs), abs=1e-4)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (EXAMPLE, [-0.3, -0.1 - 0.25 - 1 - 0.6, -1.1]),
        ("made by a tool\n" + EXAMPLE.replace("\n", "\r\n"), [-0.3, -1.95, -1.1]),
        (EXAMPLE.replace("-1 <unk>\n", "").replace("1=4", "1=3"), [-0.3, -100.95, -1.1]),
    ],
)
def test_another_tools_file_is_read_by_pure_back_off(tmp_path, text, expected):
    (tmp_path / "a.arpa").write_bytes(text.encode())
    scores = score(read_arpa(tmp_path / "a.arpa"), ["a", "a b", ""], "")
    assert [each.log10_probability for each in scores] == pytest.approx(expected)
    assert [(each.tokens, each.unknown) for each in scores] == [(2, 0), (3, 1), (1, 0)]
    assert math.log10(scores[0].perplexity) == pytest.approx(0.15)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("\\data\\", "data", "no .data. line"),
        ("2=2", "2=3", "after 2 of 3 at line 15"),
        ("2=2", "2=1", "in place of .end. at line 13"),
        ("-0.3 a", "0.3 a", "log-probability.* at line 8"),
        ("-0.3 a", "nan a", "log-probability.* at line 8"),
        ("-0.2 a </s>", "-0.2 a", "2-gram.* at line 13"),
        ("-0.2 a </s>", "-0.2 a z", "'z', which is no 1-gram, at line 13"),
        ("-0.2 a </s>", "-0.2 <s> a", "repeats a 2-gram at line 13"),
        ("-0.6 </s>", "-0.6 b", "lacks <s> or </s>"),
        ("-1 <unk>", "-1 a", "a word twice"),
        ("\n\\end\\\n", "", "in place of .end."),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(tmp_path, old, new, cause):
    (tmp_path / "a.arpa").write_text(EXAMPLE.replace(old, new))
    with pytest.raises(OmoideError, match=cause):
        read_arpa(tmp_path / "a.arpa")
