"""Train each retriever and reader for the same time, and score it on questions that it never saw.

    python -m benchmarks.search.retriever_training distilbert squad --minutes 60
    python -m benchmarks.search.retriever_training --device cuda --jobs 15 --minutes 1.2

Scores are percentages with 95% intervals, and a gain is paired, against the run's own start.
Results are kept in the cache, so the command resumes. Settings are chosen on SciFact's `train`,
and on a third world of facts.
"""

import hashlib
import json
import logging
import math
import multiprocessing
import time
import traceback
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ir_measures
import numpy as np
import torch

import omoide
from benchmarks.data import corpora, invented_facts, squad
from benchmarks.search.retriever_training_tables import TABLES, Run
from omoide.cli.output.display import print_table
from omoide.core.cache import cache_folder
from omoide.methods.registry import with_options
from omoide.methods.retrieval.training.shared import dev_set
from omoide.methods.training.data import SearchTrainer
from omoide.models.defaults import DEFAULT_TRAINED_WRITER
from omoide.search.lexical.documents import document
from omoide.tasks.evaluate.beir import read_collection
from omoide.tasks.evaluate.search import evaluate_search
from omoide.tasks.train import train
from omoide.text.answers import holds_answer, is_exact_match

SEARCHED, READ = 4000, 500  # questions
TIME = "ms a question"
Measures = dict[str, list[float]]


def folder_of(run: Run) -> Path:
    name = hashlib.sha256(repr(run).encode()).hexdigest()[:12]
    return cache_folder("benchmarks", "teaching") / name


def result_of(run: Run) -> Path:
    return folder_of(run).with_suffix(".json")


def options(line: str, task: str):
    name, *settings = line.split()
    return with_options(name, task, settings)


def memory_of(name: str, data: Path) -> omoide.Memory:
    if name.endswith("facts"):
        return invented_facts.world(0).memory
    if name == "scifact":
        return omoide.Memory.open(data / "scifact/corpus.jsonl.gz", kind="passages")
    if name == "unseen":
        return squad.memory_of_split(data, "dev")
    count = name.partition("-")[2]
    return squad.memory_of_split(data, "dev", int(count)) if count else squad.memory(data)


def trained(run: Run, start: str, trainer: SearchTrainer, args: Namespace) -> int:
    questions = args.data / "squad/train.jsonl.gz"
    if run.data.endswith("facts"):
        questions = invented_facts.world(0).questions
    memory = memory_of(run.data, args.data)
    report = train(
        trainer,
        squad.memory_of_split(args.data, "train") if run.data == "unseen" else memory,
        folder_of(run),
        retriever=start,
        questions=None if trainer.name in ("ict", "hybrid-kd", "realm") else questions,
        minutes=None if args.steps else args.minutes * run.time_share,
        steps=args.steps and math.ceil(args.steps * run.time_share),
        learning_rate=run.learning_rate,
        batch_size=run.batch_size,
        device=args.device,
    )
    return report.steps


def on_scifact(searcher: omoide.Searcher, data: Path, split: str) -> list[float]:
    """Each query's nDCG@10."""
    collection = read_collection(data / "scifact", split)
    found = evaluate_search(searcher, collection).run
    scores = ir_measures.iter_calc([ir_measures.nDCG @ 10], collection.qrels, found)
    return [each.value for each in sorted(scores, key=lambda each: each.query_id)]


def on_questions(searcher: omoide.Searcher, questions: list[dict], k: int) -> Measures:
    results = searcher.search_many([each["question"] for each in questions], k)
    return {
        f"Top {k}": [
            any(holds_answer(document(hit.entry), question["answers"]) for hit in result.hits)
            for question, result in zip(questions, results, strict=True)
        ]
    }


def on_gaps(run: Run, args: Namespace) -> Measures:
    realm, count = options(run.method, "train"), round(READ * args.share)
    found_first, filled = invented_facts.gaps_filled(
        invented_facts.world(1), realm, folder_of(run), args.device, count
    )
    return {"Other statement first": found_first, "p(filler)": filled}


def on_answers(
    run: Run, memory: omoide.Memory, questions: list[dict], device: str | None
) -> Measures:
    method = options(run.ask, "ask")
    untrained = None if run.ask == "drqa" else DEFAULT_TRAINED_WRITER
    finding = {"search": "hybrid" if run.data == "answers" else "dense", "rerank": False}
    answerer = omoide.Answerer(
        memory if method.reads_documents else None,
        method=method,
        model=folder_of(run) if run.method else untrained,
        abstain=False,
        engine="torch" if device else None,
        device=device,
        **(finding if method.reads_documents else {}),
    )
    answerer.ask("Is the model loaded?")
    started = time.perf_counter()
    answers = answerer.ask_many([each["question"] for each in questions])
    seconds, pairs = time.perf_counter() - started, zip(answers, questions, strict=True)
    return {
        "Exact match": [is_exact_match(a.text, q["answers"]) for a, q in pairs],
        TIME: [1000 * seconds / len(questions)],
    }


def on_abstaining(run: Run, memory: omoide.Memory, args: Namespace) -> Measures:
    """How often it abstains on SQuAD, and on NQ where no passage that it reads has the answer."""
    answerer = omoide.Answerer(
        memory, model=folder_of(run), search="dense", rerank=False, device=args.device
    )
    count = round(READ * args.share / 2)
    own, other = squad.questions(args.data, "test", count), squad.records(args.data, "nq-open/dev")
    answers = answerer.ask_many([each["question"] for each in (*own, *other[:count])])
    return {
        "Abstains, SQuAD": [each.text is None for each in answers[:count]],
        "Abstains, NQ": [
            each.text is None
            for each, asked in zip(answers[count:], other, strict=False)
            if not any(holds_answer(hit.entry.text, asked["answers"]) for hit in each.hits)
        ],
    }


def measured(run: Run, retriever: str, args: Namespace) -> Measures:
    if run.data == "facts":
        return on_gaps(run, args)
    memory, measures, k = memory_of(run.data, args.data), {}, 5
    if run.data == "asked-facts":
        world, k = invented_facts.world(1), 1
        memory = world.memory
        searched = read = [{"question": f.question, "answers": [f.filler]} for f in world.facts]
    else:
        names = {entry.name for entry in memory}
        searched = [q for q in squad.questions(args.data, "all") if q["passage_id"] in names]
        read = [q | {"answers": [q["answer"]]} for q in squad.questions(args.data, "test")]
    if run.data != "answers":
        encoder = None if run.search == "bm25" else retriever
        searcher = omoide.Searcher(memory, method=run.search, retriever=encoder, device=args.device)
        if run.data == "scifact":
            measures = {s: on_scifact(searcher, args.data, s) for s in ("train", "test")}
            if encoder:
                both = omoide.Searcher(memory, retriever=encoder, device=args.device)
                measures["test, in hybrid"] = on_scifact(both, args.data, "test")
            return measures
        measures = on_questions(searcher, searched[: round(SEARCHED * args.share)], k)
    if run.ask:
        measures |= on_answers(run, memory, read[: round(READ * args.share)], args.device)
    if run.data == "squad" and run.ask in ("orqa", "realm-qa"):
        measures |= on_abstaining(run, memory, args)
    return measures


def perform(run: Run, args: Namespace) -> None:
    logging.basicConfig(level=logging.INFO, filename=folder_of(run).with_suffix(".log"))
    torch.set_float32_matmul_precision("high" if args.device else "highest")
    dev_set.POOL = 10  # `train` then chooses its best step among little more than the positives.
    retriever, steps = str(folder_of(run.start) if isinstance(run.start, Run) else run.start), 0
    try:
        if run.method:
            steps = trained(run, retriever, options(run.method, "train"), args)
            retriever = str(folder_of(run))
        result = {"steps": steps, "measures": measured(run, retriever, args)}
    except Exception:  # The other runs go on.
        print(f"{run} failed:\n{traceback.format_exc()}", flush=True)
    else:
        result_of(run).write_text(json.dumps(result))


def perform_all(runs: list[Run], args: Namespace) -> None:
    """Perform each run in its own process, after any run that it starts from."""
    context, futures = multiprocessing.get_context("spawn"), {}

    def in_process(run: Run) -> None:
        if run.start in futures:
            futures[run.start].result()
        process = context.Process(target=perform, args=(run, args))
        process.start()
        process.join()

    starts = [run.start for run in runs if isinstance(run.start, Run)]
    ordered = sorted(runs, key=lambda run: (isinstance(run.start, Run), not run.method))
    with ThreadPoolExecutor(args.jobs) as pool:
        for run in dict.fromkeys([*starts, *ordered]):
            if not result_of(run).exists():
                memory_of(run.data, args.data)
                futures[run] = pool.submit(in_process, run)


def interval(values: np.ndarray, sign: str = "") -> str:
    return f"{100 * values.mean():{sign}.1f} ± {196 * values.std() / np.sqrt(len(values)):.1f}"


def show(name: str) -> None:
    rows = [(run, start) for run, start in TABLES[name] if result_of(run).exists()]
    results = {run: json.loads(result_of(run).read_text()) for run, _ in rows}
    columns = list(dict.fromkeys(name for each in results.values() for name in each["measures"]))
    table = [[name, "Steps", *columns]]
    for run, start in rows:
        ours, theirs = (results.get(each, {}).get("measures", {}) for each in (run, start))
        cells = dict.fromkeys(columns, "")
        for column, values in ours.items():
            if column == TIME:
                cells[column] = f"{values[0]:,.0f}"
                continue
            cells[column] = interval(np.array(values, float))
            if column in theirs and column != "Abstains, NQ":  # Its questions go by the retriever.
                gain = np.array(values, float) - np.array(theirs[column], float)
                cells[column] += f" ({interval(gain, '+')})"
        table.append([run.title, f"{results[run]['steps']:,}", *cells.values()])
    print_table(table, numbers=True)
    print()


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES), help=", ".join(TABLES))
    parser.add_argument("--minutes", type=float, default=60, help="of training, for each run")
    parser.add_argument("--steps", type=int, help="in place of the minutes")
    parser.add_argument("--device")
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time")
    parser.add_argument("--share", type=float, default=1, help="of the questions, for a trial")
    args = parser.parse_args()
    invented_facts.world(1)  # Like the other memories, it is made before several runs ask for it.
    perform_all([run for name in args.tables for run, _ in TABLES[name]], args)
    for name in args.tables:
        show(name)


if __name__ == "__main__":
    main()
