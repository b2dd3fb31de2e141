"""A user's files and tiny models, a home folder with memories, and the commands that use them."""

import json
import shutil
from functools import cache, partial

import pytest
import tiny_masked
from faults.children import outputs
from faults.conditions import constants
from tiny_causal import prose

from omoide import Memory
from omoide.formats.export import write_entries

# So that tiny memories take the paths of large ones.
AS_IF_LARGE = partial(
    constants,
    {
        "memory.holdout.FEWEST_CHARACTERS": 1000,
        "methods.language_model.shared.tuning.RUN_TOKENS": 16,
        "search.datastore.key_search.LARGEST_EXACT": 300,
        "search.vectors.LARGEST_EXACT": 30,
        "search.datastore.keys._CHUNK": 16,
        "search.datastore.logged_texts.CHUNK": 500,
        "training.loop.CHECKPOINT_SECONDS": 0,
    },
)


class Household:
    def __init__(self, root, checkpoint, full):
        self._root, self._homes = root, 0
        self.translator, self.writer = checkpoint("marian"), checkpoint("gpt2")
        self.encoder = tiny_masked.build("bert", root / "encoder")
        self.sources = prose(3 if full else 1, 5, seed=2)
        pairs, passages = (self.file_of_pairs(40, seed=0), root / "passages.jsonl")
        _write_lines(passages, [{"text": text} for text in prose(40)])
        (root / "new.txt").write_text("\n".join(self.sources))
        self.template = root / "new.pot"
        self.template.write_text(
            "".join(f'msgid "{s}"\nmsgstr ""\n\n' for s in prose(8 if full else 2, 4, 3))
        )
        self.tmx, self._cold = root / "pairs.tmx", root / "cold"
        Memory.open(self._cold / "passages", create=True).add_file(passages)
        (memory := Memory.open(self._cold / "pairs", create=True)).add_file(pairs, ("en", "de"))
        write_entries(self.tmx, memory, memory.languages, "pairs")
        (self._cold / "cache").mkdir()
        self._warm = self.home(converted=False)
        translate = "translate", "Try", "--to", "de", "--model", self.translator
        complete = "complete", "Try", "--model", self.writer, "--max-length", 1
        outputs(self._warm, translate, complete, self.search("dense"))
        shutil.rmtree(self._warm / "passages/derived")

    def home(self, converted=True):
        """A new folder with `pairs`, `passages` and `cache`, where nothing is derived yet."""
        self._homes += 1
        original = self._warm if converted else self._cold
        return shutil.copytree(original, self._root / f"home-{self._homes}")

    def file_of_pairs(self, count, seed):
        pairs = zip(prose(count, 5, seed), prose(count, 4, seed + 100), strict=True)
        path = self._root / f"pairs-{count}-{seed}.jsonl"
        _write_lines(path, [{"source": source, "target": target} for source, target in pairs])
        return path

    def translate(self, method="gated", memory="pairs"):
        """With scores, which show a wrong key that would not change the text."""
        how = "--model", self.translator, "--method", method, "--max-length", 4, "--nbest", 2
        return "translate", "-i", self._root / "new.txt", "-m", memory, *how, "--json"

    def perplexity(self, method):
        how = "--model", self.writer, "--method", method
        return "perplexity", self._root / "new.txt", "-m", "passages", *how, "--json"

    def search(self, method):
        how = "--method", method, *["--retriever", self.encoder] * (method not in ("bm25", "tfidf"))
        return "search", self.sources[0], "-m", "passages", *how, "-k", 200, "--json"

    def fill(self):
        how = "--model", self.translator, "--max-length", 4
        return "translate", "-i", self.template, "-o", "de.po", "-m", "pairs", *how

    def train(self, steps):
        how = "--model", self.writer, "--steps", steps, "--batch-size", 2
        return "train", "fine-tune", "-m", "passages", "-o", "trained", *how


def _write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


@cache
def _built(root, checkpoint, full):
    root.mkdir(exist_ok=True)
    return Household(root, checkpoint, full)


@pytest.fixture(name="household")
def household_fixture(tmp_path_factory, checkpoint, full):
    """Each module that imports it gets the same one."""
    return _built(tmp_path_factory.getbasetemp() / "household", checkpoint, full)


def entries(home):
    return {
        name: [(e.id, e.source, e.target, e.origin) for e in Memory.open(home / name)]
        for name in ("pairs", "passages")
    }


def contents(folder):
    """Of all files but locks, which hold nothing."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path: path.read_bytes() for path in files if not path.name.endswith("lock")}
