"""What `evaluate` does with a BEIR folder."""

from collections.abc import Callable, Sequence
from pathlib import Path

from omoide.cli.output.display import counted, print_table, progress, to_json
from omoide.core.errors import InputError
from omoide.memory.overwriting import refuse_overwriting
from omoide.memory.stack import open_stack
from omoide.methods.registry import DEFAULT_SEARCH
from omoide.tasks.evaluate.beir import read_collection
from omoide.tasks.evaluate.search import check_coverage, evaluate_search, write_run
from omoide.tasks.method_options import chosen_search, named_methods
from omoide.tasks.search import Searcher


def evaluate_folder(
    folder: Path,
    memory: Sequence[Path] | None,
    methods: Sequence[str] | None,
    make: Callable[..., Searcher],
    split: str | None,
    run: Path | None,
    as_json: bool,
    reranks: bool,
) -> None:
    named = named_methods(methods or ()) or named_methods([DEFAULT_SEARCH])
    suffix = " + rerank" if reranks else ""
    systems = {name + suffix: chosen_search(*method) for name, method in named.items()}
    if run and len(systems) > 1:
        raise InputError("A run file holds one method's hits; pass one --method with --run.")
    if run and not run.parent.is_dir():
        raise InputError(f"There is no folder {run.parent} for the run file; make it first.")
    refuse_overwriting([run], [*(memory or ()), *folder.glob("*.jsonl*"), *folder.glob("qrels/*")])
    collection = read_collection(folder, split or "test")
    if not memory:
        if collection.corpus is None:
            raise InputError(f"{folder} has no corpus.jsonl; add it, or pass --memory.")
        memory = [collection.corpus]
    memories = open_stack(memory, "passages", progress=progress)
    check_coverage(memories, collection)
    queries = len(collection.queries)
    rows = [["", "nDCG@10", "recall@100", "MRR"]]
    for name, method in systems.items():
        searcher = make(memories, method=method, progress=progress)
        evaluation = evaluate_search(searcher, collection, progress)
        rows.append([name, *(f"{score:.4f}" for score in evaluation.scores.values())])
        if as_json:
            about = {"system": name, "split": collection.split, "queries": queries}
            print(to_json(about | evaluation.scores), flush=True)
        if run:
            write_run(run, evaluation.run, name)
    if not as_json:
        passages = counted(sum(map(len, memories)), "passage")
        print(f"{counted(queries, 'query', 'queries')} of {collection.split}, over {passages}.\n")
        print_table(rows, numbers=True)
