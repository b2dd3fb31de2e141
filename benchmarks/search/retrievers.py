"""All the retrievers side by side, on some of SQuAD's `dev` passages and their questions.

Training sees only `train` passages and questions, except that `genre` must also read the passages
whose titles it is to write. A trained row's gain is paired, against its own start. Indexing starts
from nothing, with the model already converted. Runs and rows are kept in the cache, so one machine
can train and another can search.
"""

import json
import random
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import omoide
from benchmarks.data import corpora, squad
from benchmarks.harness import runs
from benchmarks.search.retrieval import latency
from benchmarks.search.squad_retrieval import bytes_in
from omoide.cli.output.display import print_table, progress
from omoide.core.cache import replacing
from omoide.formats.questions import read_questions
from omoide.methods.registry import default_options
from omoide.methods.training.data import RetrievalData

READY = "bm25", "tfidf", "dense", "enriched", "hybrid", "colbert", "bm25-reranked"
STEPS = {"colbert-minilm": 150, "coil": 150, "citadel": 80, "splade": 80, "genre": 300}
STARTS_BY_DEFAULT = "splade", "genre"  # Without a retriever, they search with their start.
DEPTH = 10


def sampled(data: Path, split: str, count: int) -> tuple[omoide.Memory, Path, list[dict]]:
    """Some passages of a split as a memory, with their file and their questions."""
    questions = squad.records(data, f"squad/{split}")
    asked = {each["passage_id"] for each in questions}
    passages = [each for each in squad.records(data, "squad/passages") if each["id"] in asked]
    titles = {each["id"]: each["title"] for each in random.Random(0).sample(passages, count)}
    file = written(f"{split} {count}", [each for each in passages if each["id"] in titles])
    memory = omoide.Memory.open(runs.run_path("retrievers", split, count), create=True)
    if not len(memory):
        memory.add_file(file)
    own = [q | {"title": titles[q["passage_id"]]} for q in questions if q["passage_id"] in titles]
    return memory, file, own


def written(name: str, records: list[dict]) -> Path:
    path = runs.run_path("retrievers", f"{name}.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write_text("".join(json.dumps(each) + "\n" for each in records))
    return path


def training_data(method: str, args: Namespace) -> tuple[list[omoide.Memory], Path]:
    """The memories and the file of questions to train on."""
    memory, _, questions = sampled(args.data, "train", args.train_passages)
    searched = [sampled(args.data, "dev", args.passages)[0]] if method == "genre" else []
    return [memory, *searched], written(f"questions {args.train_passages}", questions)


def start(method: str, args: Namespace) -> Path | None:
    """The folder that training would give after no step."""
    if method in STARTS_BY_DEFAULT:
        return None
    if not (folder := runs.run_path("retrievers", method, "start", args.train_passages)).exists():
        memories, questions = training_data(method, args)
        data = RetrievalData(memories, read_questions(questions), device=args.search_device)
        with replacing(folder) as unfinished:
            unfinished.mkdir()
            default_options(method, "train").objective(data).save(unfinished, 0)
    return folder


def trained(method: str, steps: int, args: Namespace) -> Path:
    memories, questions = training_data(method, args)
    line = " ".join([method, *args.set])
    return runs.trained(line, memories, questions=questions, steps=steps, device=args.device)


def measured(method: str, retriever: Callable[[], Path | None], args: Namespace) -> dict:
    _, file, questions = sampled(args.data, "dev", args.passages)
    questions = random.Random(0).sample(questions, min(args.questions, len(questions)))
    texts = [each["question"] for each in questions]
    method, _, reranked = method.partition("-")
    options = omoide.SearchOptions(
        method, retriever(), rerank=bool(reranked), device=args.search_device
    )
    with tempfile.TemporaryDirectory() as folder:
        warm, memory = (omoide.Memory.open(Path(folder, each), create=True) for each in "ab")
        warm.add_text("This passage is here so that the model is converted before the clock runs.")
        omoide.Searcher(warm, options).search("What is it for?")
        memory.add_file(file)
        searcher = omoide.Searcher(memory, options, progress=progress)
        size, started = bytes_in(memory.path), time.perf_counter()
        searcher.index()
        seconds, size = time.perf_counter() - started, bytes_in(memory.path) - size
        scores = []
        for question, result in zip(questions, searcher.search_many(texts, DEPTH), strict=True):
            names, own = [hit.entry.name for hit in result.hits], question["passage_id"]
            titles = [hit.entry.context for hit in result.hits[:1]]
            reciprocal = 1 / (names.index(own) + 1) if own in names else 0
            scores.append([reciprocal, own in names[:5], titles == [question["title"]]])
        median, _ = latency(searcher, texts[: args.timed])
    return {"scores": scores, "costs": [median, f"{seconds:.1f}", f"{size / 1e6:.1f}"]}


def row(label: str, method: str, retriever: Callable, args: Namespace, *key: object) -> dict:
    sizes = args.passages, args.questions
    path = runs.run_path("retrievers", label, *key, *sizes, args.device, args.search_device)
    path.parent.mkdir(parents=True, exist_ok=True)
    result = runs.cached(path, partial(measured, method, retriever, args))
    draws = runs.resampled(result["scores"], lambda sums: 100 * sums / len(result["scores"]))
    return result | {"label": label, "draws": draws}


def cells(result: dict, control: dict | None = None) -> list[str]:
    draws = np.transpose(result["draws"])
    gain = runs.with_interval(draws[0] - control["draws"][:, 0], "+.1f") if control else ""
    mrr, *others = map(runs.with_interval, draws)
    return [result["label"], mrr, gain, *others, *result["costs"]]


def main() -> None:
    parser, names = corpora.parser(__doc__), [*READY, *STEPS]
    parser.add_argument("--methods", nargs="+", choices=names, default=names)
    parser.add_argument("--passages", type=int, default=700)
    parser.add_argument("--questions", type=int, default=1000)
    parser.add_argument("--train-passages", type=int, default=200)
    parser.add_argument("--steps", type=int, help="of each run; by default the method's own number")
    parser.add_argument("--set", nargs="+", default=[], help="options of the training")
    parser.add_argument("--timed", type=int, default=50, help="how many searches to time")
    parser.add_argument("--device", help="for training")
    parser.add_argument("--search-device")
    args = parser.parse_args()
    heads = ["MRR@10", "gain", "top-5 passage", "top-1 title", "median ms", "index s", "index MB"]
    rows = [[f"{args.passages:,} passages", *heads]]
    for name in args.methods:
        if name in READY:
            rows.append(cells(row(name, name, lambda: None, args)))
            continue
        method, steps, size = name.split("-")[0], args.steps or STEPS[name], args.train_passages
        before = row(f"{name}, start", method, partial(start, method, args), args, size)
        folder = partial(trained, method, steps, args)
        after = row(f"{name}, {steps} steps", method, folder, args, size, *args.set)
        rows += [cells(before), cells(after, before)]
    print_table(rows, numbers=True)


if __name__ == "__main__":
    main()
