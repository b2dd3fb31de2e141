import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
import torch
from tiny_causal import prose

from omoide.core.progress import silent
from omoide.memory.derived.folder import Derived
from omoide.memory.derived.key_log import KeyLog
from omoide.search.datastore import ivf_pq as quantised
from omoide.search.datastore import key_search, logged_texts, passage_keys
from omoide.search.datastore.key_search import ExactSearch
from omoide.search.datastore.passage_keys import PassageKeys
from omoide.search.datastore.passage_store import StoreLoader
from omoide.tasks.describe import describe

PASSAGES = prose(5)
CPU = torch.device("cpu")


@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_each_token_is_stored_once_under_the_state_before_it(family, tiny_lm, passages_of):
    """The last passage is longer than GPT-2's context."""
    model, texts = tiny_lm(family), [*PASSAGES, "a", *prose(1, words=120)]
    logged, owners = PassageKeys(passages_of(texts), model).complete()
    for id, text in enumerate(texts, 1):
        sequence = model.sequence(text)
        assert logged.rows["token"][owners == id].tolist() == [*sequence[1:], model.info.end]
        states = model.encode([[]]).read(torch.tensor([sequence[:64]]))[0].half().numpy()
        assert (logged.states[owners == id][:64] == states).all()


def test_only_new_passages_cost_keys_and_index_drops_the_removed(tiny_lm, passages_of):
    memory = passages_of(PASSAGES)
    keys = PassageKeys(memory, tiny_lm())
    assert [keys.index(), keys.index()] == [5, 0]
    before, owners = keys.complete()
    memory.add_text("One more.")
    memory.remove(2)
    assert keys.index() == 1
    after, new_owners = keys.complete()
    assert set(new_owners) == {1, 3, 4, 5, 6}
    assert (after.states[new_owners == 4] == before.states[owners == 4]).all()
    assert [each.entries for each in describe(memory).indexed] == [5]


@pytest.mark.parametrize("name", ["rows.bin", "states.f16", "log.json"])
@pytest.mark.parametrize("damage", ["deleted", "cut", "grown", "emptied"])
def test_damaged_keys_are_made_again(name, damage, tiny_lm, passages_of):
    memory = passages_of(PASSAGES)
    logged, _ = PassageKeys(memory, tiny_lm()).complete()
    expected = logged.rows.copy(), logged.states.copy()
    (path,) = memory.path.glob(f"derived/*/{name}")
    whole = path.read_bytes()
    path.unlink()
    if damage != "deleted":
        kinds = {"cut": whole[: len(whole) // 2 + 1], "grown": whole + b"\7" * 99, "emptied": b""}
        path.write_bytes(kinds[damage])
    again, _ = PassageKeys(memory, tiny_lm()).complete()
    assert (again.rows == expected[0]).all()
    assert (again.states == expected[1]).all()


def test_mending_a_damaged_token_leaves_a_readers_keys_alone(tiny_lm, passages_of):
    memory = passages_of(PASSAGES)
    logged, _ = PassageKeys(memory, tiny_lm()).complete()
    states, rows = logged.states.copy(), logged.rows.copy()
    rows["token"][3] = 1 << 23
    rows.tofile(next(memory.path.glob("derived/*/rows.bin")))
    memory.remove(1)
    again, owners = PassageKeys(memory, tiny_lm()).complete()
    assert (owners.all(), again.rows["token"].max() < 999) == (True, True)
    assert (logged.states == states).all()


def test_an_interrupted_run_keeps_what_it_made(tiny_lm, passages_of, monkeypatch):
    keys, states_of = PassageKeys(passages_of(PASSAGES), tiny_lm()), passage_keys.states_of
    budget = [states_of] * 2
    with monkeypatch.context() as patch, pytest.raises(IndexError):
        patch.setattr(logged_texts, "CHUNK", 1)
        patch.setattr(passage_keys, "states_of", lambda *given: budget.pop()(*given))
        keys.index()
    assert keys.index() == 3


def test_rows_that_another_process_drops_as_they_come_are_made_again(tiny_lm, passages_of):
    memory, model = passages_of(PASSAGES), tiny_lm()
    drops = [KeyLog(memory.derived, model.fingerprint).keep_only]

    @contextmanager
    def progress(_description, _total):
        yield lambda _amount: drops and drops.pop()([])

    assert set(PassageKeys(memory, model).complete(progress)[1]) == {1, 2, 3, 4, 5}


def test_writers_at_once_store_each_passage_once(tiny_lm, passages_of):
    memory, model = passages_of(PASSAGES), tiny_lm()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: PassageKeys(memory, model).complete(), range(3)))
    assert (PassageKeys(memory, model).complete()[0].rows["following"] == 0).sum() == 5


def test_a_read_only_memory_lends_its_keys_to_the_cache(tiny_lm, passages_of, monkeypatch):
    memory = passages_of(PASSAGES)
    PassageKeys(memory, tiny_lm()).index()
    own = {path: path.read_bytes() for path in memory.path.glob("derived/*/*")}
    memory.add_text("One more.")
    monkeypatch.setattr(Derived, "folders", Derived._cache_first)
    assert PassageKeys(memory, tiny_lm()).index() == 1
    assert own == {path: path.read_bytes() for path in memory.path.glob("derived/*/*")}


@pytest.fixture(params=["exact", "quantised"])
def store_loader(request, tiny_lm, monkeypatch):
    if request.param == "quantised":
        monkeypatch.setattr(key_search, "LARGEST_EXACT", 50)
    return lambda *memories: StoreLoader(tiny_lm(), memories, silent)


def found(store, model, text, k=3):
    """The entries of the nearest keys at the end of a text."""
    states = model.encode([[]]).read(torch.tensor([model.sequence(text)]))[:, -1:]
    near = store.search(states, k)
    return [store.entry(key) for key in near.keys[near.distances.isfinite()].tolist()]


def test_additions_and_removals_are_seen_at_once(store_loader, tiny_lm, passages_of, monkeypatch):
    memory, model = passages_of(prose(20)), tiny_lm()
    kept = store_loader(memory)
    kept.current()
    monkeypatch.delattr(quantised, "trained_index")
    entry = memory.add_text("Quark 0123456789 jqvxz")
    for each in (kept, store_loader(memory)):
        assert found(each.current(), model, "Quark 0123456789")[0] == entry
    memory.remove(*range(2, 22))
    remaining = found(kept.current(), model, "Quark 012", k=200)
    assert {each.id for each in remaining} == {1}
    memory.remove(1)
    assert kept.current() is None


def test_a_stack_is_searched_as_one_and_the_first_wins_a_tie(store_loader, tiny_lm, passages_of):
    first, empty, last = (
        passages_of(PASSAGES[:3], "a"),
        passages_of([], "b"),
        passages_of(PASSAGES[2:], "c"),
    )
    store = store_loader(first, empty, last).current()
    assert found(store, tiny_lm(), PASSAGES[4])[0] == last.get([3])[0]
    assert found(store, tiny_lm(), PASSAGES[2])[:2] == [*first.get([3]), *last.get([1])]
    assert store.continuation(len(store.tokens) - 2, 5) == [tiny_lm().info.end]


def test_an_index_of_other_keys_or_a_damaged_one_is_not_used(store_loader, tiny_lm, passages_of):
    one, other = passages_of(prose(20), "one"), passages_of(prose(20, seed=5), "other")
    store_loader(one).current(), store_loader(other).current()
    for path in one.path.glob("derived/*/ivf-pq.*"):
        shutil.copy(path, other.path / path.relative_to(one.path))
        path.write_bytes(path.read_bytes()[:-20] + bytes(20))
    for memory in (one, other):
        (entry,) = memory.get([7])
        assert found(store_loader(memory).current(), tiny_lm(), entry.text)[0] == entry


def test_the_quantised_search_finds_what_the_exact_one_does(monkeypatch, tmp_path):
    monkeypatch.setattr(key_search, "LARGEST_EXACT", 50)
    chance = np.random.default_rng(0)
    centres = chance.standard_normal((40, 24))
    points = centres[chance.integers(0, 40, 4050)] + 0.4 * chance.standard_normal((4050, 24))
    states, queries = points[50:].astype(np.float16), torch.tensor(points[:50]).float()
    allowed = chance.random(4000) < 0.7
    among = key_search.key_search(states, lambda _: 0, Derived(tmp_path), "index", CPU)
    assert isinstance(among(allowed), quantised.QuantisedSearch)
    assert isinstance(among(allowed & (np.arange(4000) < 50)), ExactSearch)
    true, rows = ExactSearch(states, allowed, CPU).nearest(queries, 8)
    distances, ours = among(allowed).nearest(queries, 8)
    assert allowed[ours].all()
    assert (rows == ours).float().mean() > 0.95
    torch.testing.assert_close(distances[rows == ours], true[rows == ours], atol=1e-3, rtol=0)
