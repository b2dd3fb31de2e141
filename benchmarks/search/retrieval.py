"""Search quality and latency.

On SciFact: nDCG@10, recall@100 and MRR. On questions: the share for which one of the top five
passages, with its title, holds an answer, and the share for which one is the question's own.
Times are of one warm search for ten hits. `--split train` is for tuning: it takes SciFact's `train`
and JSQuAD's `valid`, and leaves out XQuAD, which has only a test set.
"""

import time

import numpy as np

import omoide
from benchmarks.data import corpora, squad
from omoide.cli.output.display import print_table, progress
from omoide.methods.registry import DEFAULT_SEARCH, with_options
from omoide.search import vectors
from omoide.search.lexical.documents import document
from omoide.tasks.evaluate.beir import read_collection
from omoide.tasks.evaluate.search import evaluate_search
from omoide.text.answers import holds_answer

PASSAGES = {
    "scifact": "scifact/corpus",
    "jsquad": "jsquad/passages",
    "xquad-de": "xquad/passages.de",
    "xquad-en": "xquad/passages.en",
}
QUESTIONS = {
    "test": {"jsquad": "jsquad/test", "xquad-de": "xquad/test.de", "xquad-en": "xquad/test.en"},
    "train": {"jsquad": "jsquad/valid"},
}


def top_five(searcher: omoide.Searcher, questions: list[dict]) -> list[str]:
    answered = own = 0
    results = searcher.search_many([each["question"] for each in questions], 5)
    for question, result in zip(questions, results, strict=True):
        answered += any(holds_answer(document(h.entry), question["answers"]) for h in result.hits)
        own += any(hit.entry.name == question["passage_id"] for hit in result.hits)
    return [f"{100 * count / len(questions):.1f}" for count in (answered, own)]


def latency(searcher: omoide.Searcher, queries: list[str]) -> list[str]:
    if not queries:
        return ["-", "-"]
    searcher.search("warm")
    times = []
    for query in queries:
        start = time.perf_counter()
        searcher.search(query)
        times.append(1000 * (time.perf_counter() - start))
    return [f"{each:.1f}" for each in np.percentile(times, [50, 95])]


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--methods", nargs="+", default=[DEFAULT_SEARCH], help='as "bm25 k1=0.9"')
    parser.add_argument("--corpora", nargs="+", choices=PASSAGES, default=list(PASSAGES))
    parser.add_argument("--split", choices=QUESTIONS, default="test")
    parser.add_argument("--retriever")
    parser.add_argument("--rerank", nargs="?", const=True, metavar="MODEL")
    parser.add_argument("--engine")
    parser.add_argument("--device")
    parser.add_argument("--faiss", action="store_true", help="search as in a large memory")
    parser.add_argument("--timed", type=int, default=100, help="how many searches to time")
    args = parser.parse_args()
    shared = {"retriever": args.retriever, "rerank": args.rerank, "engine": args.engine}
    shared["device"] = args.device
    if args.faiss:
        vectors.LARGEST_EXACT = 0

    for corpus in args.corpora:
        if corpus == "scifact":
            collection = read_collection(args.data / corpus, args.split)
            queries, heads = list(collection.queries.values()), ["nDCG@10", "recall@100", "MRR"]
        elif name := QUESTIONS[args.split].get(corpus):
            questions = squad.records(args.data, name)
            queries, heads = [q["question"] for q in questions], ["top-5 answer", "top-5 passage"]
        else:
            continue
        memory = omoide.Memory.open(args.data / f"{PASSAGES[corpus]}.jsonl.gz", kind="passages")
        rows = [[f"{corpus} {args.split} ({len(queries):,})", *heads, "median ms", "95% ms"]]
        for system in args.methods:
            method, *settings = system.split()
            options = with_options(method, "search", settings)
            searcher = omoide.Searcher(memory, method=options, progress=progress, **shared)
            if corpus == "scifact":
                scores = evaluate_search(searcher, collection, progress).scores
                cells = [f"{score:.4f}" for score in scores.values()]
            else:
                cells = top_five(searcher, questions)
            rows.append([system, *cells, *latency(searcher, queries[: args.timed])])
        print_table(rows, numbers=True)
        print(flush=True)


if __name__ == "__main__":
    main()
