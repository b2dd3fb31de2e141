import random

import numpy as np
import pytest

from omoide import Memory
from omoide.memory.derived.postings import LEXICON_FILE
from omoide.search.alignment import lexicon as module
from omoide.search.alignment.lexicon import Lexicon, Lexicons, word_ids

WORDS = {
    "open": "öffnen",
    "close": "schließen",
    "folder": "Ordner",
    "picture": "Bild",
    "small": "klein",
    "quickly": "rasch",
    "enable": "aktivieren",
    "disable": "deaktivieren",
}


def memory_of(folder, words=WORDS, count=60):
    rng, path = random.Random(0), folder.with_suffix(".tsv")
    sentences = {tuple(rng.sample(list(words), 3)) for _ in range(count)}
    lines = (f"{' '.join(s)}\t{' '.join(words[w] for w in s[::-1])}\n" for s in sorted(sentences))
    path.write_text("".join(lines), encoding="utf-8")
    memory = Memory.open(folder, create=True)
    memory.add_file(path, ("en", "de"))
    return memory


def forward(lexicon, source, target):
    return lexicon.links([source], [target]).forward.item()


def test_each_word_is_linked_to_its_translation_and_to_no_other(tmp_path):
    lexicon = Lexicons([memory_of(tmp_path / "m")]).current()
    for probabilities in lexicon.links([*WORDS], [*WORDS.values()]):
        assert np.array_equal(probabilities > 0.5, np.eye(len(WORDS), dtype=bool))


def test_inflected_words_and_the_parts_of_compounds_are_found(tmp_path):
    lexicon = Lexicons([memory_of(tmp_path / "m")]).current()
    assert forward(lexicon, "Pictures", "Bilder") > 0.5
    assert forward(lexicon, "picture", "Bildordner") > 0.5
    assert forward(lexicon, "folder", "Bildordner") > 0.5
    assert forward(lexicon, "small", "Bildordner") == 0


@pytest.mark.parametrize("few", [0, 500])
def test_it_follows_additions_and_removals(tmp_path, monkeypatch, few):
    monkeypatch.setattr(module, "FEW_ENTRIES", few)
    lexicons = Lexicons([memory := memory_of(tmp_path / "m", count=40)])
    assert forward(lexicons.current(), "kettle", "Wasserkocher") == 0
    entry = memory.add("kettle open quickly", "rasch öffnen Wasserkocher")
    assert forward(lexicons.current(), "kettle", "Wasserkocher") > 0.5
    assert forward(lexicons.without([entry.id]), "kettle", "Wasserkocher") == 0
    memory.remove(entry.id)
    assert forward(lexicons.current(), "kettle", "Wasserkocher") == 0
    assert forward(lexicons.current(), "open", "öffnen") > 0.5


def test_it_is_saved_and_a_removal_erases_its_words(tmp_path, monkeypatch):
    memory = memory_of(tmp_path / "m")
    entry = memory.add("kettle", "Wasserkocher")
    Lexicons([memory]).current()
    (code,) = word_ids(["Wasserkocher"])
    assert code in memory.derived.load_array(LEXICON_FILE)
    memory.remove(entry.id)
    assert code not in memory.derived.load_array(LEXICON_FILE)
    monkeypatch.setattr(module, "align", None)  # Nothing is aligned again.
    assert forward(Lexicons([memory]).current(), "open", "öffnen") > 0.5


def test_references_fill_gaps_but_do_not_outvote_the_memory(tmp_path):
    theirs = memory_of(tmp_path / "r", WORDS | {"folder": "Verzeichnis", "cut": "kürzen"}, 300)
    lexicon = Lexicons([memory_of(tmp_path / "m")], [theirs]).current()
    assert forward(lexicon, "cut", "kürzen") > 0.5
    assert (
        forward(lexicon, "folder", "Ordner") > 0.7 > 0.2 > forward(lexicon, "folder", "Verzeichnis")
    )


def test_an_empty_lexicon_knows_nothing():
    assert not Lexicon().links(["open"], ["öffnen"]).forward.any()
    assert Lexicon().links(["open"], []).backward.shape == (1, 0)
