"""The system that a benchmark scores: this checkout, another one, or outputs that were saved."""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.data import corpora
from benchmarks.meaning import release
from omoide.core.cache import cache_folder

_ROOT = Path(__file__).parents[2]
_PROJECTS = (*corpora.CATALOGS, corpora.HELD_OUT_CATALOG)


@dataclass(frozen=True)
class Output:
    corpus: str
    source: str
    text: str
    confidence: float | None = None  # Release 0.1.0 has none.
    warnings: Sequence[str] = ()


class Saved:
    """The outputs in a file of `--save`."""

    def __init__(self, path: Path):
        self._path = path
        self._outputs = {(each.corpus, each.source): each for each in read_outputs(path)}

    def translate(
        self, corpus: str, texts: Sequence[str], held_out: Collection[str] = ()
    ) -> list[Output]:
        if missing := [text for text in texts if (corpus, text) not in self._outputs]:
            sys.exit(f"{self._path} lacks {len(missing)} texts of {corpus}: {missing[0]!r}, …")
        return [self._outputs[corpus, text] for text in texts]


class Running:
    """A checkout that translates, with a corpus's `train` split as its memory."""

    def __init__(self, arguments: argparse.Namespace):
        self._arguments = arguments
        if arguments.save:
            arguments.save.parent.mkdir(parents=True, exist_ok=True)
            arguments.save.write_text("")

    def translate(
        self, corpus: str, texts: Sequence[str], held_out: Collection[str] = ()
    ) -> list[Output]:
        arguments = self._arguments
        job = {
            "train": str((arguments.data / corpus / "train.jsonl.gz").resolve()),
            "languages": list(corpora.languages(corpus)),
            "held_out": list(held_out),
            "texts": list(texts),
            **self._options(corpus),
        }
        if arguments.checkout:
            results = _in_checkout(arguments.checkout.resolve(), corpus, job)
        else:
            results = release.translate(str(corpora.memory(arguments.data, corpus).path), **job)
        outputs = [
            Output(corpus, text, each["text"], each.get("confidence"), each["warnings"])
            for text, each in zip(texts, results, strict=True)
        ]
        if arguments.save:
            with arguments.save.open("a", encoding="utf-8") as file:
                file.write(json_lines(map(asdict, outputs)))
        return outputs

    def _options(self, corpus: str) -> dict[str, object]:
        """Only the options that were asked for, since an old release lacks the others."""
        arguments = self._arguments
        options: dict[str, object] = {"model": arguments.model}
        if arguments.fast:
            options["fast"] = True
        if arguments.references is not None:
            options["references"] = tuple(
                str(corpora.memory(arguments.data, each).path)
                for each in corpora.catalogs(*(arguments.references or _PROJECTS))
                if each != corpus and corpora.languages(each) == corpora.languages(corpus)
            )
        return options


def _in_checkout(checkout: Path, corpus: str, job: dict[str, object]) -> list[dict]:
    """Run a job on another checkout's code, with a cache and memories of its own."""
    if not (checkout / "src/omoide").is_dir():  # The installed package would stand in for it.
        sys.exit(f"{checkout} has no src/omoide; pass the root of a checkout.")
    name = hashlib.sha1(bytes(checkout)).hexdigest()[:8]
    cache = cache_folder("benchmarks", "checkouts", name).resolve()
    paths = os.pathsep.join(map(str, [checkout / "src", _ROOT]))
    done = subprocess.run(
        [sys.executable, "-P", "-c", f"import {release.__name__} as job; job.serve()"],
        input=json.dumps({"folder": str(cache / corpus.replace("/", "-")), **job}).encode(),
        env=os.environ | {"PYTHONPATH": paths, "OMOIDE_CACHE": str(cache)},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = corpora.parser(description)
    parser.add_argument("--model", default=corpora.SMALL_MODEL)
    parser.add_argument("--fast", action="store_true", help="skip the second pass")
    parser.add_argument(
        "--references",
        nargs="*",
        choices=_PROJECTS,
        help="projects whose catalogs help, or all if none is named; never the corpus itself",
    )
    parser.add_argument("--checkout", type=Path, help="translate with that folder's code")
    files = parser.add_mutually_exclusive_group()
    files.add_argument("--save", type=Path, metavar="FILE", help="write the outputs as JSON Lines")
    files.add_argument("--saved", type=Path, metavar="FILE", help="score those of an earlier run")
    return parser


def chosen(arguments: argparse.Namespace) -> Saved | Running:
    return Saved(arguments.saved) if arguments.saved else Running(arguments)


def read_outputs(path: Path) -> list[Output]:
    with path.open(encoding="utf-8") as file:
        return [Output(**json.loads(line)) for line in file]


def json_lines(records: Iterable[dict]) -> str:
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records)
