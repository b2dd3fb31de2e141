"""Model labels for the assessor's training candidates.

    python -m benchmarks.assessor.labels sheets FOLDER --parts 8
    python -m benchmarks.assessor.labels read FOLDER

`sheets` writes the candidates that have no label yet. Give a model each `sheet-N.txt` with this
rubric, for it to write `answers-N.txt`. `read` then adds the answers to labels.tsv.

Rubric. A block has a number, a language, an English source and, mostly, a reference translation.
The reference shows which sense is meant; it is one good translation of several, and may itself be
loose or wrong. Judge each lettered output alone, as the person who uses the software would read it.

    u  usable: it says what the source says, and could ship. Other words than the reference's, and
       other quotation marks or spacing, are fine.
    e  edit: a user would understand the right thing, but a translator would change it: a slip of
       grammar, agreement, word order or punctuation; a noun for a verb; a clumsy, literal or
       slightly loose word; a small word too many or too few.
    w  wrong: a user would be misled, or would not understand: the wrong sense of a word; a word
       that matters missing, added or left in English; swapped roles; a word that does not exist.

Write a line for each block, with a field for each output. After `w`, name the output's words that
are to blame, then a slash, then the source's words that are lost or mistranslated. Either list may
be empty. Give whole words as they are spelt there, with commas and no spaces between them:

    17 a=u b=w:aktivieren/Disable c=e d=w:/sorting,folders e=w:/
"""

import json
import random
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

from benchmarks.assessor.candidates import Record, records
from benchmarks.assessor.scenarios import scenarios
from benchmarks.data import corpora
from omoide.methods.translation.assessor.features import words_of
from omoide.text.segmentation.words import WORD

FILE = Path(__file__).with_name("labels.tsv")
_FIELD = re.compile(r"([a-z])=([uew])(?::([^/\s]*)/?(\S*))?")


class Label(NamedTuple):
    grade: str
    target: tuple[int, ...] = ()  # the places of the words that are to blame
    source: tuple[int, ...] | None = ()  # None if it is not known which are


def read_labels() -> dict[str, Label]:
    """By each candidate's digest."""
    rows = (line.split("\t") for line in FILE.read_text().splitlines()) if FILE.exists() else ()
    return {
        digest: Label(grade, *(tuple(map(int, each.split())) for each in places))
        for digest, grade, *places in rows
    }


def write_sheets(data: Path, folder: Path, parts: int) -> None:
    known, blocks = {*read_labels()}, []
    for scenario in scenarios(data):
        by_source: dict[str, list[Record]] = {pair.source: [] for pair in scenario.pairs}
        references = {pair.source: pair.target for pair in scenario.pairs}
        for record in records(scenario):
            if record.digest not in known and record.text != references[record.source]:
                known.add(record.digest)
                by_source[record.source].append(record)
        language = corpora.languages(scenario.corpus).target
        blocks += [(language, references[s], its) for s, its in by_source.items() if its]
    rng = random.Random(0)
    rng.shuffle(blocks)
    sheets, index = [""] * parts, []
    for number, (language, reference, its) in enumerate(blocks):
        rng.shuffle(its)  # The order must not tell which search found an output.
        lines = [f"{number} {language} {its[0].source}", *[f"ref {reference}"] * bool(reference)]
        lines += (f"{letter} {r.text}" for letter, r in zip(ascii_lowercase, its, strict=False))
        sheets[number % parts] += "\n".join([*lines, "\n"])
        index.append([(each.digest, each.text, each.source) for each in its])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "index.json").write_text(json.dumps(index))
    for number, sheet in enumerate(sheets):
        (folder / f"sheet-{number}.txt").write_text(sheet, encoding="utf-8")


def read_answers(folder: Path) -> None:
    labels, index = read_labels(), json.loads((folder / "index.json").read_text())
    for path in sorted(folder.glob("answers-*.txt")):
        for line in filter(str.strip, path.read_text("utf-8").splitlines()):
            outputs, fields = index[int(line.split()[0])], _FIELD.findall(line)
            if "".join(letter for letter, *_ in fields) != ascii_lowercase[: len(outputs)]:
                print(f"{path.name}: left out, for its letters: {line}", file=sys.stderr)
                continue
            for (digest, *texts), (_, grade, *blamed) in zip(outputs, fields, strict=True):
                labels[digest] = Label(grade, *map(_places, texts, blamed))
    FILE.write_text("".join(_rows(labels)))


def _places(text: str, blamed: str) -> tuple[int, ...]:
    named = {*WORD.findall(blamed.lower())}
    return tuple(place for place, word in enumerate(words_of(text)) if word[0].lower() in named)


def _rows(labels: dict[str, Label]) -> Iterable[str]:
    for digest, (grade, *places) in sorted(labels.items()):
        blamed = [" ".join(map(str, each)) for each in places] if grade == "w" else []
        yield "\t".join([digest, grade, *blamed]).rstrip() + "\n"


if __name__ == "__main__":
    parser = corpora.parser(__doc__)
    parser.add_argument("command", choices=("sheets", "read"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.command == "sheets":
        write_sheets(arguments.data, arguments.folder, arguments.parts)
    else:
        read_answers(arguments.folder)
