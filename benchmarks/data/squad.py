"""SQuAD's passages as a memory, and the questions that the benchmarks put to it."""

import gzip
import json
import random
from pathlib import Path

import filelock

import omoide
from benchmarks.harness.runs import run_path

# The default encoder was trained on SQuAD's questions, and so has little to gain from them.
WEAK_ENCODER = "sentence-transformers/paraphrase-MiniLM-L6-v2"


def records(data: Path, name: str) -> list[dict]:
    with gzip.open(data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def memory(data: Path) -> omoide.Memory:
    return omoide.Memory.open(data / "squad/passages.jsonl.gz", kind="passages")


def memory_of_split(data: Path, split: str, count: int | None = None) -> omoide.Memory:
    """The passages of `train` or of `dev`, or a sample. The two have no article in common."""
    name = f"squad-{split}-{count or 'all'}"
    with filelock.FileLock(run_path(name, "lock")):
        opened = omoide.Memory.open(run_path(name), create=True)
        if not len(opened):
            own = [each for each in records(data, "squad/passages") if each["id"].startswith(split)]
            chosen = random.Random(0).sample(own, count) if count else own
            file = run_path(f"{name}.jsonl")
            file.write_text("".join(json.dumps(each) + "\n" for each in chosen))
            opened.add_file(file)
    return opened


def questions(data: Path, split: str, count: int | None = None) -> list[dict]:
    """`test` is XQuAD's part of SQuAD's `dev`, and `dev` the rest; `all` is both.

    Each has its `passage`, and as `answer` the one that XQuAD kept, or else the first.
    """
    passages = {each["id"]: each for each in records(data, "squad/passages")}
    tested = {each["id"]: each for each in records(data, "xquad/test.en")}
    chosen = [
        each
        | {"passage": passages[each["passage_id"]]}
        | {"answer": tested.get(each["id"], each)["answers"][0]}
        | {"question": tested.get(each["id"], each)["question"]}
        for each in records(data, "squad/dev")
        if split == "all" or (each["id"] in tested) == (split == "test")
    ]
    random.Random(0).shuffle(chosen)
    return chosen[:count]
