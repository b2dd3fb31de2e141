"""Does confidence agree with people's judgements of another system's translations?

    python -m benchmarks.meaning.mlqe --split test

MLQE-PE (Fomicheva et al. 2020) gives each output an adequacy score, the edit rate of its post-edit
(HTER), and an OK or BAD tag for each word of both sides. There is no memory. The control knows only
lengths: it trusts short sentences, and doubts the longest words, as many as omoide doubts.
"""

import gzip
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import unescape
from pathlib import Path

import numpy as np
from scipy.stats import pearsonr, spearmanr

from benchmarks.data import corpora
from benchmarks.meaning.systems import json_lines
from omoide import Translator

Stretch = tuple[int, int]


@dataclass(frozen=True)
class Tagged:
    """One side of a pair, with its tokens and whether each is BAD."""

    text: str
    tokens: list[str]
    is_bad: list[bool]

    @classmethod
    def of(cls, text: str, tokens: str, tags: Sequence[str]) -> "Tagged":
        return cls(text, tokens.split(), [tag == "BAD" for tag in tags])

    def marked(self, doubts: Sequence[Stretch]) -> list[bool]:
        """Whether each token overlaps a doubt. One that the tokeniser respelt overlaps none."""
        marks, done = [], 0
        for token in self.tokens:
            spelt = unescape(token).replace("@-@", "-")
            # A token may lie beyond the marks that were respelt, but not beyond a word.
            found = re.compile(rf"\W*?({re.escape(spelt)})").match(self.text, done)
            if found is None and spelt.isalnum():
                found = re.compile(f"({re.escape(spelt)})").search(self.text, done)
            start, done = found.span(1) if found else (done, done)
            marks.append(bool(found) and any(a < done and start < b for a, b in doubts))
        return marks


@dataclass(frozen=True)
class Judged:
    source: Tagged
    target: Tagged
    adequacy: float
    hter: float


def read(path: Path) -> list[Judged]:
    with gzip.open(path) as file:
        return [
            Judged(
                Tagged.of(row["source"], row["source_tokens"], row["source_tags"].split()),
                # The output's tags alternate between gaps and words.
                Tagged.of(row["output"], row["output_tokens"], row["output_tags"].split()[1::2]),
                row["adequacy"],
                row["hter"],
            )
            for row in map(json.loads, file)
        ]


def word_scores(is_marked: np.ndarray, is_bad: np.ndarray) -> tuple[float, float, float]:
    """Precision, recall and Matthews' correlation; each is 0 where it is undefined."""
    hits, marked, bad = (int(each.sum()) for each in (is_marked & is_bad, is_marked, is_bad))
    total = len(is_bad)
    spread = math.sqrt(marked * bad * (total - marked) * (total - bad))
    return hits / (marked or 1), hits / (bad or 1), (hits * total - marked * bad) / (spread or 1)


def print_sentences(judged: Sequence[Judged], confidences: Sequence[float]) -> None:
    systems = {"confidence": confidences, "length": [-len(each.source.tokens) for each in judged]}
    truths = {"adequacy": [j.adequacy for j in judged], "−HTER": [-j.hter for j in judged]}
    for name, truth in truths.items():
        for system, values in systems.items():
            pearson, spearman = (each(values, truth).statistic for each in (pearsonr, spearmanr))
            print(f"{name:14}{system:12}Pearson {pearson:.3f}  Spearman {spearman:.3f}")


def print_words(side: str, judged: Sequence[Judged], assessments: Sequence[dict]) -> None:
    marks, truths, lengths = [], [], []
    for each, assessment in zip(judged, assessments, strict=True):
        tagged: Tagged = getattr(each, side)
        doubts = [(d["start"], d["end"]) for d in assessment["doubts"] if d["side"] == side]
        marks += tagged.marked(doubts)
        truths += tagged.is_bad
        lengths += map(len, tagged.tokens)
    is_longest = np.argsort(np.argsort(np.negative(lengths), kind="stable")) < sum(marks)
    for system, is_marked in {"doubts": np.array(marks), "length": is_longest}.items():
        precision, recall, mcc = word_scores(is_marked, np.array(truths))
        print(
            f"{side + ' words':14}{system:12}precision {precision:.3f}  recall {recall:.3f}  "
            f"MCC {mcc:.3f}  ({sum(marks)} marked and {sum(truths)} BAD, of {len(truths)})"
        )


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--split", default="dev")
    parser.add_argument("--lines", type=int, help="only the first of the split")
    parser.add_argument("--model", default=corpora.SMALL_MODEL)
    files = parser.add_mutually_exclusive_group()
    files.add_argument("--save", type=Path, metavar="FILE", help="write the assessments")
    files.add_argument("--saved", type=Path, metavar="FILE", help="score those of an earlier run")
    arguments = parser.parse_args()
    judged = read(arguments.data / f"mlqe-en-de/{arguments.split}.jsonl.gz")[: arguments.lines]
    pairs = [(each.source.text, each.target.text) for each in judged]
    if arguments.saved:
        with arguments.saved.open(encoding="utf-8") as file:
            assessments = list(map(json.loads, file))[: arguments.lines]
        if [tuple(each["pair"]) for each in assessments] != pairs:
            parser.error(f"{arguments.saved} is of other sentences")
    else:
        translator = Translator(languages=corpora.LANGUAGES, model=arguments.model)
        results = zip(pairs, translator.assess_many(pairs), strict=True)
        assessments = [{"pair": pair, **each.to_json()} for pair, each in results]
    if arguments.save:
        arguments.save.write_text(json_lines(assessments), "utf-8")
    print_sentences(judged, [each["confidence"] for each in assessments])
    for side in ("source", "target"):
        print_words(side, judged, assessments)


if __name__ == "__main__":
    main()
