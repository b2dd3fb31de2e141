"""Queries a second of bm25 and of bm25s (its default NumPy backend), on SciFact, on one thread.

Both go from the texts of all the queries to ids and scores, with the same k1, b, stemmer and stop
words. They take turns, and the median round counts. The last row also reads each hit's entry.
"""

import statistics
import time

import bm25s
import Stemmer

import omoide
from benchmarks.data import corpora
from omoide.formats.inputs import read_inputs
from omoide.methods.retrieval.bm25 import Bm25
from omoide.methods.retrieval.resources import Setup
from omoide.search.lexical.documents import documents
from omoide.text.segmentation.stop_words import stop_words


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("-k", type=int, default=10)
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    memory = omoide.Memory.open(args.data / "scifact/corpus.jsonl.gz", kind="passages")
    queries = [each.text for each in read_inputs(args.data / "scifact/queries.jsonl.gz")]

    method = Bm25()
    ranker, searcher = method.ranker(memory, Setup()), omoide.Searcher(memory, method=method)
    quiet = {"show_progress": False}
    reading = {"stopwords": sorted(stop_words("en")), "stemmer": Stemmer.Stemmer("en"), **quiet}
    peer = bm25s.BM25(k1=method.k1, b=method.b)
    peer.index(bm25s.tokenize([text for _, text in documents(memory)], **reading), **quiet)
    systems = {
        f"bm25s {bm25s.__version__}": lambda: peer.retrieve(
            bm25s.tokenize(queries, **reading), k=args.k, **quiet
        ),
        "omoide": lambda: ranker.rank(queries, args.k),
        "omoide, with entries": lambda: searcher.search_many(queries, args.k),
    }
    rates = {name: [] for name in systems}
    for _ in range(args.rounds + 1):
        for name, search in systems.items():
            start = time.perf_counter()
            search()
            rates[name].append(len(queries) / (time.perf_counter() - start))
    print(f"{len(queries):,} queries, {len(memory):,} passages, k = {args.k}")
    for name, (_warming, *each) in rates.items():
        print(
            f"{name:22}{statistics.median(each):8,.0f} a second ({min(each):,.0f}-{max(each):,.0f})"
        )


if __name__ == "__main__":
    main()
