"""Rebuild the data sets that come from the message catalogs in Debian's and PyPI's packages.

    python -m benchmarks.data.rebuild
    python -m benchmarks.data.rebuild postgres-en-de wagtail-en-de

The Debian sets need Debian 12, after `apt-get update`. Packages are unpacked into a temporary
folder, and nothing is installed. An update to a package may change its messages, so each set is
compared with the checksum of the one that the published figures used.
"""

import gzip
import hashlib
import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from babel.messages.mofile import read_mo

from benchmarks.data import corpora

Pairs = dict[str, str]  # each source with its target
Splits = dict[str, Pairs]

HELD_OUT = 500  # pairs in `test`, and as many in `dev`
POSTGRES = "postgresql-15", "postgresql-client-15", "libpq5"


def read_catalogs(files: Iterable[Path], plurals: bool = False) -> Pairs:
    """Each source once, in the order of its SHA-1, with the first translation that it has."""
    pairs: Pairs = {}
    for path in sorted(files):
        with path.open("rb") as file:
            for message in read_mo(file):
                forms = [(message.id, message.string)]
                if message.pluralizable:
                    targets = (
                        [message.string] if isinstance(message.string, str) else message.string
                    )
                    forms = list(zip(message.id, targets, strict=False))[: 2 if plurals else 1]
                for source, target in forms:
                    if source.strip() and target.strip():
                        pairs.setdefault(source.strip(), target.strip())
    return dict(sorted(pairs.items(), key=lambda pair: hashlib.sha1(pair[0].encode()).digest()))


def is_sentence(source: str, target: str) -> bool:
    """Whether a pair suits a test set: one translated line of 4 to 40 words, with no layout."""
    has_layout = "\n" in source + target or "\t" in source or "  " in source
    return 4 <= len(source.split()) <= 40 and source != target and not has_layout


def split(pairs: Pairs) -> Splits:
    """The first sentences are `test`, the next are `dev`, and all other pairs are `train`."""
    sentences = [pair for pair in pairs.items() if is_sentence(*pair)]
    test, dev = dict(sentences[:HELD_OUT]), dict(sentences[HELD_OUT : 2 * HELD_OUT])
    return {"train": without(pairs, test | dev), "dev": dev, "test": test}


def without(pairs: Pairs, others: Pairs) -> Pairs:
    return {source: target for source, target in pairs.items() if source not in others}


def run(*command: object, folder: Path) -> None:
    words = [str(each) for each in command]
    if not shutil.which(words[0]):
        sys.exit(f"There is no {words[0]} here; build the Debian sets on Debian 12.")
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"`{' '.join(words)}` failed:\n{done.stderr}")


def from_debian(packages: Iterable[str], catalogs: str, folder: Path) -> Splits:
    """`catalogs` is a glob pattern for the MO files within the packages."""
    run("apt-get", "download", *packages, folder=folder)
    for package in folder.glob("*.deb"):
        run("dpkg-deb", "--extract", package, "files", folder=folder)
    return split(read_catalogs((folder / "files").glob(catalogs)))


def from_wagtail(language: str, folder: Path) -> Splits:
    """`train` is what Wagtail 5.2 had, and `test` is what 6.3 added."""

    def release(version: str) -> Pairs:
        download = "pip", "download", "--no-deps", "--only-binary=:all:", f"wagtail=={version}"
        run(sys.executable, "-m", *download, folder=folder)
        (wheel,) = folder.glob(f"wagtail-{version}-*.whl")
        shutil.unpack_archive(wheel, folder / version, "zip")
        return read_catalogs((folder / version).glob(f"**/{language}/*/*.mo"), plurals=True)

    old, new = release("5.2"), release("6.3")
    return {"train": old, "test": without(new, old)}


@dataclass(frozen=True)
class Recipe:
    build: Callable[[Path], Splits]  # given an empty folder to work in
    checksum: str  # of the set that the published figures used


RECIPES = {
    "postgres-en-de": Recipe(partial(from_debian, POSTGRES, "**/de/*/*.mo"), "fffda319791a7e54"),
    "postgres-en-ja": Recipe(partial(from_debian, POSTGRES, "**/ja/*/*.mo"), "b8663bc89bb7fa6c"),
    "gcc-en-de": Recipe(
        partial(from_debian, ["gcc-12-locales"], "**/de/*/*.mo"), "a082d195ab987a4f"
    ),
    "libreoffice-en-de": Recipe(
        partial(from_debian, ["libreoffice-l10n-de"], "**/*.mo"), "01a7a2de0d12e1ed"
    ),
    "wagtail-en-de": Recipe(partial(from_wagtail, "de"), "84954ca2fecbd4e5"),
    "wagtail-en-fr": Recipe(partial(from_wagtail, "fr"), "e6fde55b1af4d145"),
}


def checksum(splits: Splits) -> str:
    return hashlib.sha256(json.dumps(splits).encode()).hexdigest()[:16]


def write(splits: Splits, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, pairs in splits.items():
        with gzip.open(folder / f"{name}.jsonl.gz", "wt", encoding="utf-8") as file:
            for source, target in pairs.items():
                record = {"source": source, "target": target}
                print(json.dumps(record, ensure_ascii=False), file=file)


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("sets", nargs="*", help=f"default: all of {', '.join(RECIPES)}")
    args = parser.parse_args()
    if unknown := [name for name in args.sets if name not in RECIPES]:
        parser.error(f"{unknown[0]} comes from no package; choose from {', '.join(RECIPES)}")
    for name in args.sets or RECIPES:
        if (args.data / name).exists():
            print(f"{name}: {args.data / name} exists; delete it to build it again.")
            continue
        with TemporaryDirectory() as folder:
            splits = RECIPES[name].build(Path(folder))
        write(splits, args.data / name)
        sizes = ", ".join(f"{len(pairs):,} in {part}" for part, pairs in splits.items())
        verdict = "is the same as" if checksum(splits) == RECIPES[name].checksum else "differs from"
        print(f"{name}: {sizes}. It {verdict} the set that the published figures used.")


if __name__ == "__main__":
    main()
