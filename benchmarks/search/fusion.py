"""Train one `fid` reader on SQuAD, ask it with 1, 3 and 10 passages, and distil it by `fid-kd`.

    python -m benchmarks.search.fusion --steps 600 --kd-steps 150

The reader is asked with the hits of the default search, and with those of a weak encoder, whose
first hit often lacks the answer. Scores are percentages with 95% intervals, and each difference is
paired. Results are kept in the cache, so the command resumes.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import omoide
from benchmarks.data import corpora, squad
from benchmarks.harness.runs import cached, resampled, run_path, trained, with_interval
from omoide.cli.output.display import print_table
from omoide.core.errors import ModelError
from omoide.methods.reading.fid import FiD
from omoide.models.defaults import DEFAULT_ENCODER, DEFAULT_TRAINED_WRITER
from omoide.search.lexical.documents import document
from omoide.text.answers import holds_answer, is_exact_match


@dataclass(frozen=True)
class QuestionSet:
    name: str
    memory: omoide.Memory
    questions: list[dict]  # each with its `question` and `answers`
    search: str
    device: str | None
    retriever: str = DEFAULT_ENCODER

    def exact_matches(self, reader: str | Path, passages: int) -> np.ndarray:
        def measure() -> list[bool]:
            answerer = omoide.Answerer(
                self.memory,
                method=FiD(passages=passages),
                model=reader,
                search=self.search,
                retriever=self.retriever,
                rerank=False,
                abstain=False,
                engine="torch",
                device=self.device,
            )
            answers = answerer.ask_many([each["question"] for each in self.questions])
            pairs = zip(answers, self.questions, strict=True)
            return [is_exact_match(ours.text, its["answers"]) for ours, its in pairs]

        return self._cached(measure, f"read {Path(self.retriever).name}", reader, passages)

    def found(self, retriever: str | Path, k: int) -> np.ndarray:
        """Whether one of the first k hits holds each question's answer."""

        def measure() -> list[bool]:
            searcher = omoide.Searcher(
                self.memory, method=self.search, retriever=retriever, device=self.device
            )
            results = searcher.search_many([each["question"] for each in self.questions], k)
            return [
                any(holds_answer(document(hit.entry), its["answers"]) for hit in result.hits)
                for result, its in zip(results, self.questions, strict=True)
            ]

        return self._cached(measure, "found", retriever, k)

    def _cached(self, measure, task: str, model: str | Path, k: int) -> np.ndarray:
        path = run_path(self.name, len(self.questions), self.search, task, k, Path(model).name)
        return np.array(cached(path, measure), float)


def percent(values: np.ndarray, form: str = ".1f") -> str:
    return with_interval(resampled(values, lambda total: 100 * total / len(values)), form)


def show_readers(test: QuestionSet, reader: Path, counts: Sequence[int]) -> None:
    lacks = test.found(test.retriever, 1) == 0
    where = f"Where the first lacks the answer ({lacks.sum()})"
    rows = [["Reader", "Passages", f"Exact match ({len(lacks)})", "Against 1 passage", where]]
    for title, model in ("Untrained", DEFAULT_TRAINED_WRITER), ("fid", reader):
        for count in counts:
            right = test.exact_matches(model, count)
            gain = percent(right - test.exact_matches(model, 1), "+.1f") if count > 1 else ""
            rows.append([title, str(count), percent(right), gain, percent(right[lacks])])
    print_table(rows, numbers=True)
    print(flush=True)


def show_retrievers(
    test: QuestionSet, k: int, memory: omoide.Memory, reader: Path, line="fid-kd", **settings
) -> None:
    """Distil the reader on `memory`, and print its retriever beside the untrained one."""
    models = {"model": reader, "retriever": test.retriever, "device": test.device}
    try:
        student = trained(line, [memory], **models, **settings)
    except ModelError as refusal:
        print(refusal)
        return
    rows = [["Retriever", "Hits", f"One holds the answer ({len(test.questions)})", "Gain"]]
    for count in sorted({1, k}):
        before, after = test.found(test.retriever, count), test.found(student, count)
        rows.append(["Untrained", str(count), percent(before), ""])
        rows.append([line, str(count), percent(after), percent(after - before, "+.1f")])
    print_table(rows, numbers=True)


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--steps", type=int, default=600, help="of fid")
    parser.add_argument("--batch-size", type=int, help="of fid")
    parser.add_argument("--set", nargs="+", default=["candidates=4"], help="options of fid")
    parser.add_argument("--questions", type=int, default=300, help="to read; 0 leaves that out")
    parser.add_argument("--kd-steps", type=int, default=150, help="of fid-kd; 0 leaves it out")
    parser.add_argument("--kd-batch-size", type=int)
    parser.add_argument("--kd-set", nargs="+", default=[], help="options of fid-kd")
    parser.add_argument("--device")
    args = parser.parse_args()
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    logging.getLogger("omoide").setLevel(logging.INFO)
    memory, questions = squad.memory(args.data), args.data / "squad/train.jsonl.gz"
    settings = {"questions": questions, "device": args.device, "batch_size": args.batch_size}
    reader = trained(" ".join(["fid", *args.set]), [memory], **settings, steps=args.steps)
    read = squad.questions(args.data, "test", args.questions)
    read = [each | {"answers": [each["answer"]]} for each in read]
    strong = QuestionSet("xquad", memory, read, "hybrid", args.device)
    weak = replace(strong, search="dense", retriever=squad.WEAK_ENCODER)
    for test in (strong, weak) if read else ():
        print(f"{test.search}, with {test.retriever}")
        show_readers(test, reader, (1, 3, 10))
    if args.kd_steps:
        test = replace(weak, name="squad", questions=squad.questions(args.data, "all", 4000))
        settings = {"questions": questions, "batch_size": args.kd_batch_size}
        line = " ".join(["fid-kd", *args.kd_set])
        show_retrievers(test, 5, memory, reader, line, **settings, steps=args.kd_steps)


if __name__ == "__main__":
    main()
