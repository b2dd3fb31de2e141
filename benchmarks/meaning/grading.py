"""Blind grading of Wagtail's 200 `graded` units: how many outputs are wrong, and do they say so?

    python -m benchmarks.meaning.quality wagtail-en-de wagtail-en-fr --split test --save new.jsonl
    python -m benchmarks.meaning.grading sheet new.jsonl > sheet.jsonl
    python -m benchmarks.meaning.grading score new.jsonl --labels labels.txt

The sheet has each distinct output of the saved systems and of release 0.1.0, in a shuffled order.
Give a model the sheet and this rubric, and nothing else. It writes a line for each id, such as
`3fa85f6457 edit`. An id depends only on its unit and its output, so old labels stay valid, and
`sheet --labels` lists only the outputs that lack one.

Rubric. Each source is a string in the interface of a content management system. The reference
shows which sense is meant; it is one good translation of several, and may itself be loose. Judge
each output alone, as the person who uses the interface would read it.

    usable  It says what the source says, and could ship. Other words than the reference's, and
            other quotation marks, are fine.
    edit    A user would understand the right thing, but a translator would change it: a slip of
            grammar, agreement, word order or punctuation; a noun for a verb; a sentence for a
            label; a clumsy, literal or slightly loose word; a small word too many or too few.
    wrong   A user would be misled, or would not understand: the wrong sense of a word; a word that
            matters missing, added or left in English; swapped roles; a word that does not exist;
            a broken character or placeholder.

An output that is not wrong counts as correct. Of a unit with plural forms, the first is graded.
"""

import gzip
import hashlib
import json
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, compress, pairwise
from pathlib import Path

import numpy as np

from benchmarks.data import corpora
from benchmarks.harness.runs import resampled, with_interval
from benchmarks.meaning.counting import in_lowest_third, share
from benchmarks.meaning.systems import Output, Saved, json_lines

CORPORA = ("wagtail-en-de", "wagtail-en-fr")
GRADES = ("usable", "edit", "wrong")
RELEASE = "0.1.0 as stored"
_BANDS = (0, 0.2, 0.4, 0.6, 0.8, 0.9, 1)
_NEXT_FORM = " || "


def stored(data: Path) -> tuple[list[Output], list[str]]:
    """Release 0.1.0's outputs, and the grades that they were first given."""
    outputs, grades = [], []
    for corpus in CORPORA:
        with gzip.open(data / corpus / "graded.jsonl.gz") as file:
            for unit in map(json.loads, file):
                outputs.append(Output(corpus, unit["source"], unit["output"].split(_NEXT_FORM)[0]))
                grades.append(unit["grade"])
    return outputs, grades


def for_units(path: Path, units: Sequence[Output]) -> list[Output]:
    saved = Saved(path)
    return [saved.translate(unit.corpus, [unit.source])[0] for unit in units]


def id_of(output: Output) -> str:
    shown = json.dumps([output.corpus, output.source, output.text])
    return hashlib.sha1(shown.encode()).hexdigest()[:10]


def sheet(outputs: Sequence[Output], references: Mapping[tuple[str, str], str]) -> list[dict]:
    """A row for each distinct output. The ids are hashes, so their order is a shuffle."""
    return [
        {
            "id": id,
            "language": corpora.languages(each.corpus).target,
            "source": each.source,
            "reference": references[each.corpus, each.source],
            "output": each.text,
        }
        for id, each in sorted({id_of(each): each for each in outputs}.items())
    ]


def read_labels(paths: Sequence[Path]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for path in paths:
        for line in filter(str.strip, path.read_text("utf-8").splitlines()):
            id, *rest = line.split()
            if len(rest) != 1 or rest[0] not in GRADES:
                sys.exit(f"{path} has the line {line!r}; write an id and one of {GRADES}.")
            if labels.setdefault(id, rest[0]) != rest[0]:
                sys.exit(f"{id} has two different labels; keep one.")
    return labels


def grades_of(outputs: Sequence[Output], labels: Mapping[str, str]) -> list[str]:
    if missing := {id_of(each) for each in outputs} - labels.keys():
        sys.exit(f"{len(missing)} outputs have no label; `sheet --labels` lists them.")
    return [labels[id_of(each)] for each in outputs]


def report(name: str, outputs: Sequence[Output], grades: list[str], old_grades: list[str]) -> None:
    is_wrong, was_wrong = (np.array(each) == "wrong" for each in (grades, old_grades))
    by_corpus = Counter(each.corpus for each in compress(outputs, is_wrong))
    print(f"{name}\n  " + ", ".join(f"{grades.count(grade)} {grade}" for grade in GRADES))
    print("  wrong:", ", ".join(f"{by_corpus[corpus]} in {corpus}" for corpus in CORPORA))
    if name == RELEASE:  # Its warnings were not stored.
        return
    change = resampled(is_wrong.astype(int) - was_wrong, float)
    print(f"  wrong, less those of {RELEASE}: {with_interval(change, '+.0f')}")
    is_warned = np.array([bool(each.warnings) for each in outputs])
    for kind, chosen in {"wrong": is_wrong, "correct": ~is_wrong}.items():
        print(f"  {kind} with a warning: {share(is_warned[chosen].sum(), chosen.sum())}")
    if None not in (confidences := [each.confidence for each in outputs]):
        found = in_lowest_third(confidences, is_wrong)
        print(f"  wrong in the least confident third: {share(found, is_wrong.sum())}")
        print_calibration(np.array(confidences), ~is_wrong)


def print_calibration(confidences: np.ndarray, is_correct: np.ndarray) -> None:
    bands = np.digitize(confidences, _BANDS[1:-1])
    for band, (low, high) in enumerate(pairwise(_BANDS)):
        if (chosen := bands == band).any():
            print(
                f"  confidence {low:.1f} to {high:.1f}: mean {confidences[chosen].mean():.2f}, "
                f"correct {share(is_correct[chosen].sum(), chosen.sum())}"
            )


def print_agreement(grades: list[str], first_grades: list[str]) -> None:
    pairs = Counter(zip(first_grades, grades, strict=True))
    same = sum(pairs[grade, grade] for grade in GRADES)
    alike = sum(count for (a, b), count in pairs.items() if (a == "wrong") == (b == "wrong"))
    print(f"  the same as the stored grade: {share(same, len(grades))}")
    print(f"  the same in being wrong or not: {share(alike, len(grades))}")
    for first in GRADES:
        print(f"  stored as {first}: now", ", ".join(f"{pairs[first, g]} {g}" for g in GRADES))


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("command", choices=["sheet", "score"])
    parser.add_argument("saved", nargs="*", type=Path, help="each system's file of outputs")
    parser.add_argument("--labels", nargs="+", type=Path, default=[], metavar="FILE")
    arguments = parser.parse_args()
    (old, first_grades), labels = stored(arguments.data), read_labels(arguments.labels)
    systems = {str(path): for_units(path, old) for path in arguments.saved}
    if arguments.command == "sheet":
        references = {
            (corpus, pair.source): pair.target
            for corpus in CORPORA
            for pair in corpora.pairs(arguments.data, corpus, "test")
        }
        rows = sheet([*old, *chain.from_iterable(systems.values())], references)
        sys.stdout.write(json_lines(row for row in rows if row["id"] not in labels))
        return
    old_grades = grades_of(old, labels)
    report(RELEASE, old, old_grades, old_grades)
    print_agreement(old_grades, first_grades)
    for name, outputs in systems.items():
        report(name, outputs, grades_of(outputs, labels), old_grades)


if __name__ == "__main__":
    main()
