"""The public data sets that the benchmarks read, and their memories, which live in the cache."""

import argparse
import random
from itertools import accumulate
from pathlib import Path

from omoide.core.cache import cache_folder, replacing
from omoide.core.entries import Languages, Pair
from omoide.formats.pairs import read_pairs
from omoide.formats.passages import read_passages
from omoide.memory.memory import Memory

LANGUAGES = Languages("en", "de")
SMALL_MODEL = "google-t5/t5-small"
CATALOGS = ("coreutils", "gimp", "gnucash", "gnupg", "vlc")  # for training and choosing settings
HELD_OUT_CATALOG = "evolution"  # for reporting only
_TEXTS = {"sotu": "{}.txt.gz", "wikitext-2": "{}.raw.txt.gz"}


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, default=Path("data"), help="default: ./data")
    return parser


def catalogs(*names: str) -> list[str]:
    """The corpora of some projects' catalogs, in German and French."""
    return [f"catalogs/{name}-en-{target}" for name in names for target in ("de", "fr")]


def languages(corpus: str) -> Languages:
    return Languages("en", corpus[-2:]) if corpus[-6:-2] == "-en-" else LANGUAGES


def pairs(data: Path, corpus: str, split: str) -> list[Pair]:
    if corpus == "ntrex":  # It has no splits: odd lines are the test, and lines 6, 16, 26… dev.
        lines = _read(data / "ntrex/test.en-de.jsonl.gz", LANGUAGES)
        return lines[::2] if split == "test" else lines[5::10]
    return _read(data / corpus / f"{split}.jsonl.gz", languages(corpus))


def _read(path: Path, sides: Languages) -> list[Pair]:
    return [unit for unit in read_pairs(path, sides) if isinstance(unit, Pair)]


def memory(data: Path, corpus: str, size: int | None = None, split: str = "train") -> Memory:
    """A split of the corpus, or a seeded sample of it."""
    name = corpus if size is None else f"{corpus}-{size}"
    name += "" if split == "train" else f"-{split}"
    opened = Memory.open(cache_folder("benchmarks") / name.replace("/", "-"), create=True)
    if not len(opened):
        opened.add_file(data / corpus / f"{split}.jsonl.gz", languages(corpus))
    if size is not None and len(opened) > size:
        ids = [entry.id for entry in opened]
        opened.remove(*random.Random(0).sample(ids, len(ids) - size))
    return opened


def references(data: Path, corpus: str) -> list[Path]:
    """The `train` splits of all the other projects' catalogs, in the language of a corpus."""
    folders = (data / "catalogs").glob(f"*-en-{languages(corpus).target}")
    return sorted(each / "train.jsonl.gz" for each in folders if each != data / corpus)


def english(data: Path, corpus: str, split: str, words: int | None = None) -> Path:
    """A split as a text file: the sources of pairs go one to a line, up to a number of words."""
    if corpus in _TEXTS:
        return data / corpus / _TEXTS[corpus].format("valid" if split == "dev" else split)
    path = cache_folder("benchmarks", "texts") / f"{corpus}-{split}-{words or 'all'}.txt"
    if not path.exists():
        lines = _english_lines(data, corpus, split)
        totals = accumulate(len(line.split()) for line in lines)
        kept = lines[: sum(total <= (words or total) for total in totals)]
        with replacing(path) as partial:  # Another worker may be about to read it.
            partial.write_text("\n".join(kept) + "\n", encoding="utf-8")
    return path


def _english_lines(data: Path, corpus: str, split: str) -> list[str]:
    if corpus != "squad":
        return [pair.source for pair in pairs(data, corpus, split)]
    records = read_passages(data / "squad/passages.jsonl.gz")
    return [each.text for each in records if each.name.startswith(split)]


def passages(data: Path, corpus: str, words: int | None = None) -> Memory:
    """The English of a `train` split."""
    folder = cache_folder("benchmarks") / f"{corpus}-passages-{words or 'all'}"
    opened = Memory.open(folder, create=True)
    if not len(opened):
        opened.add_file(english(data, corpus, "train", words))
    return opened
