"""Writers and readers of one memory. Each runs in a child."""

import itertools
import random
import time
from pathlib import Path

from omoide import Completer, Memory, Searcher, Translator
from omoide.search.datastore.passage_store import StoreLoader

WRITERS = "alpha", "beta"


def text(writer, number):
    """Without any language's stop word, which would decide the memory's language."""
    return f"{writer} wrote lamp {writer}{number}"


def held(writer, done):
    """A writer's texts after so many changes. Every third one removes its oldest."""
    return {text(writer, number) for number in range(done // 3, done - done // 3)}


def acknowledged():
    """A byte is appended to a writer's file once its change has returned."""
    return {writer: Path(writer).stat().st_size for writer in WRITERS}


def write(writer, name, changes, readers):
    memory, ids, chance = Memory.open(name), [], random.Random(writer)
    while len(list(Path().glob("reader-*"))) < readers:
        time.sleep(0.01)
    for done in range(changes):
        new = text(writer, done - done // 3)
        if done % 3 == 2:
            assert memory.remove(ids.pop(0)) == 1
        else:
            ids.append(
                (memory.add(new, new.upper()) if name == "pairs" else memory.add_text(new)).id
            )
        with Path(writer).open("ab") as file:
            file.write(b".")
        time.sleep(chance.uniform(0, 0.04))
    yield changes


def read(number, name, way, model, changes):
    """Even readers start afresh for each request, as commands do. Odd ones live on, as servers."""
    look, seen = WAYS[way](name, model), set()
    Path(f"reader-{number}").touch()
    for request in itertools.count():
        before = acknowledged()
        found = (look if number % 2 else WAYS[way](name, model))()
        after = acknowledged()
        assert len(found) == len(set(found)), f"{way} found an entry twice."
        for writer in WRITERS:
            # A change may have been made, and not yet acknowledged.
            states = [held(writer, n) for n in range(before[writer], after[writer] + 2)]
            own = {each for each in found if each.startswith(writer)}
            assert set.intersection(*states) <= own <= set.union(*states), (way, request)
        seen.add(tuple(before.values()))
        if min(before.values()) == changes:
            yield len(seen)
            return
        time.sleep(0.01)


def _listing(name, model):
    memory = Memory.open(name)
    return lambda: [entry.source for entry in memory]


def _searching(method, name, model):
    searcher = Searcher(name, method=method, retriever=model if method == "dense" else None)
    return lambda: [hit.entry.source for hit in searcher.search("lamp", 10_000).hits]


def _indexing(name, model):
    searcher = Searcher(name, method="dense", retriever=model)

    def look():
        searcher.index()
        return [hit.entry.source for hit in searcher.search("lamp", 10_000).hits]

    return look


def _matching(name, model):
    """The fuzzy matches of each text that a writer may hold, and a translation, for its keys."""
    translator = Translator(name, model=model, max_length=2)

    def look():
        translator.translate("alpha wrote the lamp")
        done = acknowledged()
        texts = [text(w, n) for w in WRITERS for n in range(done[w] + 1)]
        return [t for t in texts if t in (hit.entry.source for hit in translator.matches(t)[:1])]

    return look


def _storing(name, model):
    """The entries whose keys a language model would search."""
    resources = Completer(name, model=model, method="knn-lm").resources
    store_loader = StoreLoader(resources.model, resources.memories, resources.progress)

    def look():
        shards = store.shards if (store := store_loader.current()) else []
        ids = {int(id) for shard in shards for id in shard.owners}
        return [entry.source for entry in resources.memories[0].get(ids)]

    return look


WAYS = {
    "list": _listing,
    "bm25": lambda *given: _searching("bm25", *given),
    "dense": lambda *given: _searching("dense", *given),
    "index": _indexing,
    "match": _matching,
    "keys": _storing,
}
