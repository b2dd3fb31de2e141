"""Train the shipped gate for causal models again, on distilgpt2.

Long and short texts of four domains each meet their own domain's memory at several sizes, another
domain's, tiny ones that share a phrase with them by chance, and one that holds the text itself.
`sotu`, `law-en-de` and `wikitext-2` stay unseen, and no non-commercial data is used.
"""

import random
import re
from collections.abc import Iterator
from pathlib import Path

import corpora
import torch
from gate_training import Groups, command, grouped
from safetensors.torch import save_file

from omoide.core.cache import cache_folder
from omoide.core.progress import silent
from omoide.decoding.scoring import predictions
from omoide.formats.passages import read_documents
from omoide.memory.memory import Memory
from omoide.methods.language_model.gated.gate import SHIPPED, Gate
from omoide.methods.language_model.gated.method import lesson, new_history
from omoide.models.loading import load_language_model
from omoide.models.model import Model
from omoide.search.datastore.passage_store import PassageStore, Shelving

DOMAINS = {
    "medical-en-de": 30_000,
    "it-en-de": 20_000,
    "scitldr": 150_000,
    "squad": 40_000,
}  # words
LONG = 10, 1000  # texts, and their tokens
SHORT = 90, 32
STORED = 45
EMPHASIS = {f"{corpus} tempting": 3 for corpus in DOMAINS}
HELD_OUT = 10  # Every tenth text is only scored.

Meetings = list[tuple[str, PassageStore | None]]


def texts_and_meetings(
    data: Path, corpus: str, stores: dict[str, PassageStore], model: Model
) -> Iterator[tuple[list[int], Meetings]]:
    chance = random.Random(0)
    memory = stores[corpus].shelves[0].memory
    others = [store for name, store in stores.items() if name != corpus]

    texts = {id(s): {e.id: e.text for e in s.shelves[0].memory} for s in stores.values()}

    def smaller(store: PassageStore, *kept: int) -> PassageStore:
        ids = list(texts[id(store)])
        chosen = chance.sample(ids, chance.choice([1, 1, 3] if kept else [1, 3, 10, 30, 100]))
        return store.without(store.shelves[0].memory, {*ids} - {*kept, *chosen[len(kept) :]})

    def tempting(text: str) -> PassageStore:
        """A tiny memory that has a few of the text's words in a row, by chance."""
        store, words = chance.choice(others), text.split()[:24]
        phrases = [" ".join(words[at : at + n]) for n in (2, 3) for at in range(len(words) - n)]
        holders = [[i for i, its in texts[id(store)].items() if p in its] for p in phrases]
        return smaller(store, *(chance.choice(each) for each in _some(chance, holders)))

    text = "\n".join(read_documents(corpora.english(data, corpus, "dev")))
    starts = [match.end() for match in re.finditer("\n", text[:-8000])]
    for count, length in (LONG, SHORT):
        for start in chance.sample(starts, count):
            other, own_text = chance.choice(others), text[start : start + 8 * length]
            meetings = [
                ("own", stores[corpus]),
                ("smaller", smaller(stores[corpus])),
                ("other", chance.choice([other, smaller(other)])),
                *(("tempting", tempting(own_text)) for _ in range(3 * (length == SHORT[1]))),
            ]
            yield model.sequence(own_text)[:length], meetings

    # What a user types to recall a passage: one of its sentences, perhaps after other words.
    for entry in chance.sample(list(memory), STORED):
        begins = [0, *(match.end() for match in re.finditer(r"[.\n]\s+(?=.{40})", entry.text))]
        start = chance.choice([chance.choice(begins), begins[-1]])  # The last one teaches to end.
        lead = " ".join(text[chance.choice(starts) :][:200].split()[: chance.choice([0, 0, 3, 9])])
        typed = [*model.sequence(f"{lead} {entry.text[start:]}".strip()), model.card.end]
        store = chance.choice([stores[corpus], smaller(stores[corpus], entry.id)])
        yield typed[:48], [("stored", store)]


def _some(chance: random.Random, lists: list[list[int]]) -> list[list[int]]:
    filled = list(filter(None, lists))
    return chance.sample(filled, min(2, len(filled)))


def observe(model: Model, texts: Iterator[tuple[list[int], Meetings]]) -> dict[str, torch.Tensor]:
    columns: dict[str, list[torch.Tensor]] = {}
    for number, (sequence, meetings) in enumerate(texts):
        histories = [new_history() for _ in meetings]
        for stretch in predictions(model, sequence):
            for (kind, store), history in zip(meetings, histories, strict=True):
                observed = lesson(store, history, *stretch, model.card.end)._asdict()
                observed["held_out"] = torch.full([len(observed["right"])], number % HELD_OUT == 0)
                for name, column in observed.items():
                    columns.setdefault(f"{kind}/{name}", []).append(column)
    return {name: torch.cat(parts) for name, parts in columns.items()}


def store_of(model: Model, memory: Memory) -> PassageStore:
    store = Shelving(model, [memory], silent).current()
    assert store is not None
    return store


def gather(data: Path, fresh: bool) -> Groups:
    model = load_language_model(None)
    stores = {name: store_of(model, corpora.passages(data, name, n)) for name, n in DOMAINS.items()}
    groups: Groups = {}
    for corpus in DOMAINS:
        path = cache_folder("benchmarks", "gate", model.fingerprint) / f"{corpus}.safetensors"
        if fresh or not path.exists():
            print(f"observing {corpus}", flush=True)
            with model.running():
                save_file(observe(model, texts_and_meetings(data, corpus, stores, model)), path)
        groups |= grouped(corpus, path)
    return groups


if __name__ == "__main__":
    command(corpora.parser(__doc__), Gate, gather, EMPHASIS, output=SHIPPED, steps=6000, width=48)
