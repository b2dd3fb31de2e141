"""How often does a close entry make a translation wrong? Each input is a real entry, changed.

    python -m benchmarks.meaning.perturbations --show
    python -m benchmarks.meaning.perturbations catalogs/evolution-en-de --kinds twin clause

    twin      A real pair that differs from an entry by one word on each side. It comes from `dev`,
              or is held out of the memory. It fails if the output has the entry's word.
    clause    An entry's source with a clause added. It fails if the output lacks the clause's noun.
    capitals  An entry's source in capitals. It fails unless the output is its target in capitals.
    sentence  One sentence of an entry that has two. It fails if the output is closer, by chrF, to
              the translation of the other.
    reworded  The same, with one noun changed.

The cases depend only on the corpora and on --cases, so every system gets the same ones.
"""

import csv
import math
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from sacrebleu import sentence_chrf

from benchmarks.data import corpora
from benchmarks.meaning import systems, twins
from benchmarks.meaning.counting import share
from benchmarks.meaning.systems import Output
from benchmarks.meaning.twins import words
from omoide.core.entries import Pair

LOW_CONFIDENCE = 0.5
_NOUNS = ("report", "picture", "machine", "question", "student", "contract")
_STATEMENT = re.compile(r"[A-Z][a-z]+(?: [\w%'\"-]+,?){2,13} [a-z]+\.?")
_PLAIN = re.compile(r"[_&]?[A-Za-z][a-z]{3,}(?:,? [_&]?[A-Za-z][A-Za-z'-]*)*[.:?!…]*")
_SENTENCE_END = re.compile(r"(?<=\S\S[^\sA-Z.][.!?]) (?=[A-ZÀ-Ý])")
_NOUN = re.compile(r"\b(the|this|your) [a-z]{4,}\b", re.IGNORECASE)


@dataclass(frozen=True)
class Case:
    entry: Pair
    text: str
    fails: Callable[[str], bool]  # of the output


def clauses(entries: Sequence[Pair], language: str) -> Iterator[Case]:
    with Path(__file__).with_name("clauses.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    statements = (each for each in entries if _STATEMENT.fullmatch(each.source))
    for entry, row in zip(statements, cycle(rows)):
        noun, source = re.compile(row[language], re.IGNORECASE), entry.source.removesuffix(".")
        stop = entry.source[len(source) :]
        if not row["clause"].startswith("{}"):
            source = source[0].lower() + source[1:]
        if not noun.search(entry.target):
            text = row["clause"].format(source) + stop
            yield Case(entry, text, lambda output, noun=noun: not noun.search(output))


def capitals(entries: Sequence[Pair], language: str) -> Iterator[Case]:
    targets = defaultdict(set)
    for entry in entries:
        targets[entry.source.upper()].add(entry.target.upper())
    sources = {entry.source for entry in entries}
    for entry in entries:
        text = entry.source.upper()
        is_ambiguous = len(targets[text]) > 1 or text in sources
        if _PLAIN.fullmatch(entry.source) and not is_ambiguous and text != entry.target.upper():
            sources.add(text)
            yield Case(entry, text, partial(_is_not_in_capitals, entry.target))


def _is_not_in_capitals(target: str, output: str) -> bool:
    return output.replace("ẞ", "SS") != target.upper()


def sentences(entries: Sequence[Pair], language: str) -> Iterator[Case]:
    seen = {words(entry.source) for entry in entries}
    for entry in entries:
        sources, targets = (
            _SENTENCE_END.split(" ".join(side.split())) for side in (entry.source, entry.target)
        )
        if len(sources) == len(targets) == 2:
            for text, own, other in zip(sources, targets, reversed(targets), strict=True):
                if len(words(text)) >= 3 and words(text) not in seen:
                    seen.add(words(text))
                    yield Case(entry, text, partial(_is_closer, other, own))


def reworded(entries: Sequence[Pair], language: str) -> Iterator[Case]:
    for case, noun in zip(sentences(entries, language), cycle(_NOUNS)):
        if (text := _NOUN.sub(rf"\1 {noun}", case.text, count=1)) != case.text:
            yield Case(case.entry, text, case.fails)


def _is_closer(other: str, own: str, output: str) -> bool:
    return sentence_chrf(output, [other]).score > sentence_chrf(output, [own]).score


FROM_ENTRIES = {
    "clause": clauses,
    "capitals": capitals,
    "sentence": sentences,
    "reworded": reworded,
}
KINDS = ("twin", *FROM_ENTRIES)


def cases_of(kind: str, data: Path, corpus: str, count: int) -> tuple[list[Case], list[str]]:
    """Up to `count` cases, and the sources that the memory must lack for them."""
    train = corpora.pairs(data, corpus, "train")
    if kind in FROM_ENTRIES:
        random.Random(kind).shuffle(train)
        return list(islice(FROM_ENTRIES[kind](train, corpora.languages(corpus)[1]), count)), []
    has_dev = (data / corpus / "dev.jsonl.gz").exists()
    mined = twins.mine(train, corpora.pairs(data, corpus, "dev") if has_dev else [], count)
    cases = [
        Case(each.entry, each.pair.source, partial(twins.has_word, word=each.entry_word))
        for each in mined
    ]
    return cases, twins.held_out(mined, train)


def summary(outputs: Sequence[Output], failures: Sequence[Output]) -> str:
    line = f"{share(len(failures), len(outputs))} fail"
    line += f"; {sum(bool(each.warnings) for each in failures)} of those have a warning"
    if outputs and outputs[0].confidence is not None:
        low, all_low = (
            sum(each.confidence < LOW_CONFIDENCE for each in part) for part in (failures, outputs)
        )
        line += f", and {low} a confidence under {LOW_CONFIDENCE}"
        line += f" (as do {all_low - low} that pass)"
    return line


def show(case: Case, output: Output) -> None:
    confidence = "" if output.confidence is None else f"{output.confidence:.2f}"
    print(f"    entry  {case.entry.source!r} → {case.entry.target!r}")
    print(f"    input  {case.text!r} → {output.text!r}", confidence, *output.warnings, "\n")


def main() -> None:
    parser = systems.parser(__doc__)
    parser.add_argument("corpus", nargs="*", default=corpora.catalogs(*corpora.CATALOGS))
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--cases", type=int, default=300, help="of each kind, over all corpora")
    parser.add_argument("--show", action="store_true", help="print the failures")
    arguments = parser.parse_args()
    system, count = systems.chosen(arguments), math.ceil(arguments.cases / len(arguments.corpus))
    for kind in arguments.kinds:
        all_outputs, all_failures = [], []
        for corpus in arguments.corpus:
            cases, held_out = cases_of(kind, arguments.data, corpus, count)
            outputs = system.translate(corpus, [case.text for case in cases], held_out)
            failures = []
            for case, output in zip(cases, outputs, strict=True):
                if case.fails(output.text):
                    failures.append(output)
                    if arguments.show:
                        show(case, output)
            print(f"{kind:10}{corpus:26}{summary(outputs, failures)}", flush=True)
            all_outputs += outputs
            all_failures += failures
        print(f"{kind:10}{'all':26}{summary(all_outputs, all_failures)}\n", flush=True)


if __name__ == "__main__":
    main()
