import random

import numpy as np
import pytest
import torch

from omoide.models.loading import load_model
from omoide.search.alignment import hmm as alignment
from omoide.search.alignment.attention import attended_links
from omoide.search.alignment.hmm import align
from omoide.search.datastore.keys import make_keys


def cipher(seed):
    """A language that shares no letter with ours, swaps the first two words and adds a particle."""
    chance = random.Random(seed)
    for _ in range(200):
        numbers = chance.sample(range(40), chance.randint(3, 9))
        order = [1, 0, *range(2, len(numbers))]
        target = [chr(0x4E00 + numbers[place]) for place in order]
        yield [f"w{n}" for n in numbers], [*target, "よ"], {(i, j) for j, i in enumerate(order)}


@pytest.mark.parametrize("seed", range(2))
def test_it_learns_a_lexicon_and_an_order_and_leaves_a_particle_alone(seed):
    cases = list(cipher(seed))
    found = align([case[:2] for case in cases])
    right = sum(set(links) == case[2] for links, case in zip(found, cases, strict=True))
    assert right >= 190


def test_batches_and_their_padding_change_nothing(monkeypatch):
    pairs = [case[:2] for case in cipher(0)][:60]
    together = align(pairs)
    monkeypatch.setattr(alignment, "_BATCH_CELLS", 1)
    assert align(pairs) == together


def test_a_lone_pair_is_linked_by_its_spellings():
    (links,) = align([(["Restart", "server", "42"], ["42", "Server", "neustarten"])])
    assert {(1, 1), (2, 0)} <= set(links)


def test_empty_and_overlong_pairs_get_no_links():
    pairs = [([], ["a"]), (["a"], ["a"]), (["a"] * 600, ["a"]), ([], [])]
    assert align(pairs) == [[], [(0, 0)], [], []]
    assert align([]) == []


def test_attention_counts_from_the_upper_layers_now_and_the_lower_ones_a_step_later():
    lower = [[0, 0, 0, 1], [0.9, 0, 0.1, 0], [0, 0.2, 0, 0.8]]
    upper = [[0.2, 0.8, 0, 0], [0, 0, 0.1, 0.9], [1, 0, 0, 0]]  # The last column is no word.
    links, strengths = attended_links(torch.tensor([[lower, upper]]), [[7, 8, 9]], [[4, 5, 1]])
    assert links.tolist() == [[0, 1, 3]]
    np.testing.assert_allclose(strengths, [[0.55, 2 / 3, 0]], atol=1e-6)


def test_without_attention_links_follow_the_diagonal():
    links, strengths = attended_links(None, [[7] * 6, []], [[4, 5, 1], [4, 1]])
    assert (links[0].tolist(), links[1, :2].tolist()) == ([0, 2, 6], [0, 0])
    assert not strengths.any()


def test_the_default_model_links_words_across_a_change_of_order():
    model = load_model(None, ("en", "de"))
    (keys,) = make_keys(model, [("could not open file", "konnte Datei nicht öffnen")])
    spell = model.tokenizer.text_of
    linked = {spell(int(r["token"])): spell(int(keys.source[r["link"]])) for r in keys.rows[:-1]}
    assert [linked[word] for word in ("Datei", " nicht", " öffnen")] == [" file", " not", " open"]
