"""Any history of adding, removing, indexing and searching agrees with a plain list."""

import json
import math
import shutil
import tempfile
from pathlib import Path

import pytest
from faults.household import household_fixture  # noqa: F401
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from omoide import Memory, Searcher
from omoide.methods.retrieval.bm25 import Bm25
from omoide.models.encoders.sentences import SentenceEncoder
from omoide.search.lexical.fuzzy import FuzzyRetriever

WORDS = ["door", "window", "house", "cable", "draft"]
TEXTS = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join)
FILES = st.sampled_from(["a.jsonl", "b.jsonl"])
BM25 = Bm25(language="en", stem=False, stop_words=False)


def bm25(texts, query):
    """The formula, over {id: text}."""
    split = {id: text.split() for id, text in texts.items()}
    mean, scores = sum(map(len, split.values())) / max(len(split), 1), {}
    for term in query.split():
        counts = {id: words.count(term) for id, words in split.items() if term in words}
        idf = math.log(1 + (len(split) - len(counts) + 0.5) / (len(counts) + 0.5))
        for id, tf in counts.items():
            norm = BM25.k1 * (1 - BM25.b + BM25.b * len(split[id]) / mean)
            scores[id] = scores.get(id, 0) + idf * tf * (BM25.k1 + 1) / (tf + norm)
    return scores


class History(RuleBasedStateMachine):
    """Changes go through one object and searches through others, which live on until `restart`."""

    def __init__(self, root, encoder):
        super().__init__()
        self.folder, self.encoder = Path(tempfile.mkdtemp(dir=root)), encoder
        self.memory = Memory.open(self.folder / "memory", create=True)
        self.listed, self.last_id = [], 0  # (id, text, origins), where None is no file
        self.backup = None
        self.restart()

    def teardown(self):
        shutil.rmtree(self.folder)

    @property
    def texts(self):
        return {id: text for id, text, _ in self.listed}

    def supply(self, text, origin):
        if text not in self.texts.values():
            self.last_id += 1
            self.listed.append((self.last_id, text, set()))
        self.listed = [(i, t, its | {origin} if t == text else its) for i, t, its in self.listed]

    def withdraw(self, origin, kept=()):
        listed = [(i, t, its if t in kept else its - {origin}) for i, t, its in self.listed]
        self.listed = [each for each in listed if each[2]]

    @rule(text=TEXTS)
    def add(self, text):
        self.supply(text, None)
        assert self.texts[self.memory.add_text(text).id] == text

    @rule(name=FILES, texts=st.lists(TEXTS, min_size=1, max_size=4))
    def add_file(self, name, texts):
        (self.folder / name).write_text("".join(json.dumps({"text": t}) + "\n" for t in texts))
        self.memory.add_file(self.folder / name)
        for text in texts:
            self.supply(text, name)
        self.withdraw(name, kept=texts)

    @precondition(lambda self: self.listed)
    @rule(data=st.data())
    def remove(self, data):
        ids = data.draw(st.sets(st.sampled_from([*self.texts]), min_size=1, max_size=3))
        assert self.memory.remove(*ids) == len(ids)
        self.listed = [each for each in self.listed if each[0] not in ids]

    @rule(name=FILES)
    def remove_file(self, name):
        if any(name in origins for _, _, origins in self.listed):
            self.memory.remove_origin(self.folder / name)
            self.withdraw(name)

    @rule()
    def index(self):
        for searcher in self.lexical, self.dense:
            searcher.index()
            assert searcher.index() == 0

    @rule()
    def restart(self):
        path = self.memory.path
        self.lexical = Searcher(path, method=BM25)
        self.dense = Searcher(path, method="dense", retriever=self.encoder.name)
        self.fuzzy = FuzzyRetriever([Memory.open(path)])

    @rule()
    def delete_what_is_derived(self):
        shutil.rmtree(self.memory.path / "derived", ignore_errors=True)

    @rule()
    def back_up(self):
        self.backup = (
            (self.memory.path / "entries.sqlite").read_bytes(),
            self.listed[:],
            self.last_id,
        )

    @precondition(lambda self: self.backup)
    @rule()
    def restore(self):
        data, listed, self.last_id = self.backup
        (self.memory.path / "entries.sqlite").write_bytes(data)
        self.listed = listed[:]

    @rule(query=TEXTS)
    def search(self, query):
        def scores(searcher):
            hits = searcher.search(query, 1000).hits
            assert [hit.entry.text for hit in hits] == [texts[hit.entry.id] for hit in hits]
            assert len({hit.entry.id for hit in hits}) == len(hits)
            return {hit.entry.id: hit.score for hit in hits}

        texts, vector = self.texts, self.encoder.queries([query])[0]
        assert scores(self.lexical) == pytest.approx(bm25(texts, query))
        products = {id: float(self.encoder.passages([t])[0] @ vector) for id, t in texts.items()}
        assert scores(self.dense) == pytest.approx(products, abs=2e-3, rel=2e-3)
        matched, sharing = {hit.entry.id for hit in self.fuzzy.retrieve(query)}, bm25(texts, query)
        assert matched <= sharing.keys()
        assert len(matched) >= min(len(sharing), 40)

    @invariant()
    def holds_the_list(self):
        assert [(entry.id, entry.text) for entry in self.memory] == [*self.texts.items()]


def test_a_memory_agrees_with_a_list(household, tmp_path, full):
    encoder = SentenceEncoder(household.encoder, None, None)
    size = settings(max_examples=100 if full else 4, stateful_step_count=40)
    run_state_machine_as_test(lambda: History(tmp_path, encoder), settings=size)
